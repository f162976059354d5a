# `charts` is the way to the charts from the file that uses these templates.
templates:
  certificates:
    name: certificates
    namespace: certificates
    chart: "{{ .Values.charts }}/certificates"
    setTemplate:
      - name: replicas
        value: "{{ .Values.replicas }}"
  backups:
    name: backups
    namespace: backups
    chart: "{{ .Values.charts }}/backups"
