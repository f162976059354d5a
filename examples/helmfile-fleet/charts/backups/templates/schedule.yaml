apiVersion: fleet.example.com/v1
kind: Schedule
metadata:
  name: nightly
spec:
  cron: {{ .Values.cron | quote }}
