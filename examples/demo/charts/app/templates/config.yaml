apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  # Helm would make a new key on every upgrade. Keelson keeps the first.
  SIGNING_KEY: {{ randAlphaNum 32 | quote }}
{{- with .Values.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}
data:
  app.conf: {{ quote . }}
{{- end }}
