apiVersion: v1
kind: ConfigMap
metadata: {name: in-core, namespace: default}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: in-infrastructure, namespace: monitoring}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: in-business, namespace: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: guardrail, namespace: shop, labels: {platform.example.com/layer: core}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: relabelled, namespace: default, labels: {platform.example.com/layer: business}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: unlabelled}
provisioner: none
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: of-infrastructure, labels: {platform.example.com/layer: infrastructure}}
provisioner: none
---
apiVersion: v1
kind: Namespace
metadata: {name: new-tenant, labels: {platform.example.com/layer: business}}
