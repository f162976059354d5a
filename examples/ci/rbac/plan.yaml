# The least that `plan` and `drift` need in one namespace: kubectl apply -n NAMESPACE -f plan.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keelson-plan
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keelson-plan
rules:
  # The release records, and keelson's state.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
  # The kinds that your releases hold or look up.
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list]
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
  name: keelson-plan
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keelson-plan }
subjects:
  - { kind: ServiceAccount, name: keelson-plan }
