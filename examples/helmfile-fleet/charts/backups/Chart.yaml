apiVersion: v2
name: backups
description: A CRD and an object of its kind, for some clusters
version: 1.0.0
