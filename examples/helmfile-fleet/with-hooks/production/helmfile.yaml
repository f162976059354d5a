bases:
  - ../../bases/environments.yaml
  - ../templates.yaml
---
releases:
  - name: backups
    namespace: backups
    chart: ../../charts/backups
    inherit:
      template: crds
    installed: true
