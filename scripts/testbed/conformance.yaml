# What Kyverno's live suites expect beside the chart.
apiVersion: v1
kind: Namespace
metadata:
  name: kyverno
---
# Some tests grant a right by label, then ask by SubjectAccessReview whether this account has it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyverno:admission-controller
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.kyverno.io/aggregate-to-admission-controller: "true"}
    - matchLabels:
        app.kubernetes.io/component: admission-controller
        app.kubernetes.io/instance: kyverno
        app.kubernetes.io/part-of: kyverno
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kyverno:admission-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kyverno:admission-controller"}
subjects:
  - {kind: ServiceAccount, name: kyverno-admission-controller, namespace: kyverno}
---
# The ttl label is to work on Pods, and not on ConfigMaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyverno:expire-pods
  labels: {rbac.kyverno.io/aggregate-to-cleanup-controller: "true"}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, delete]}
