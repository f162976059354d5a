apiVersion: v2
name: certificates
description: A controller and its CRD, for every cluster
version: 1.0.0
