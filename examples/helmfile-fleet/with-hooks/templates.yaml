# Helm installs a chart's crds/ once and never upgrades or deletes them, so helmfile projects often do it with hooks.
templates:
  crds:
    hooks:
      - name: show changes to CRDs
        events: [prepare]
        showlogs: true
        command: sh
        args:
          - -c
          # kubectl diff exits with 1 when there are differences.
          - case "$2" in diff | apply) helm show crds "$1" | kubectl diff --server-side --force-conflicts -f - || [ $? = 1 ] ;; esac
          - sh
          - "{{ .Release.Chart }}"
          - "{{ .HelmfileCommand }}"
      - name: apply CRDs
        events: [preapply]
        showlogs: true
        command: sh
        args:
          - -c
          - test "$2" = false || helm show crds "$1" | kubectl apply --server-side --force-conflicts -f -
          - sh
          - "{{ .Release.Chart }}"
          - "{{ .Release.Installed }}"
      - name: delete CRDs
        events: [postuninstall]
        showlogs: true
        command: sh
        args:
          - -c
          - helm show crds "$1" | kubectl delete --ignore-not-found -f -
          - sh
          - "{{ .Release.Chart }}"
