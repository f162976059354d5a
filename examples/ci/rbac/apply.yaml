# The least that `apply`, `rollback` and `destroy` need in one namespace: kubectl apply -n NAMESPACE -f apply.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keelson-apply
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keelson-apply
rules:
  # The release records, and keelson's state.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, patch, delete]
  # The locks.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update, patch, delete]
  # The kinds that your releases and their hooks hold. Without `watch`, the end of a short-lived Job can be missed.
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  # A workload's replicas are left to its autoscaler.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  # To check that all changes fit the quotas together.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keelson-apply
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keelson-apply }
subjects:
  - { kind: ServiceAccount, name: keelson-apply }
