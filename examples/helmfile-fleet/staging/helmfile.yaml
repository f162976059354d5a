bases:
  - ../bases/environments.yaml
  - ../templates.yaml
values:
  - charts: ../charts
---
releases:
  - inherit:
      - template: backups
    installed: false
