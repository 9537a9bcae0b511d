# What usher needs to expand a Microservice.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher:microservice
  labels:
    rbac.kyverno.io/aggregate-to-background-controller: "true"
rules:
  - apiGroups: [platform.example.com]
    resources: [microservices]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: &manage [get, list, watch, create, update, patch, delete]
  - {apiGroups: [""], resources: [services], verbs: *manage}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *manage}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: *manage}
  - {apiGroups: [monitoring.coreos.com], resources: [servicemonitors], verbs: *manage}
---
# Whoever may write a namespace's Deployments may write its Microservices.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: microservice-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [platform.example.com]
    resources: [microservices]
    verbs: [get, list, watch, create, update, patch, delete]
