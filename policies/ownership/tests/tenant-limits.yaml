apiVersion: v1
kind: LimitRange
metadata: {name: tenant, namespace: new-tenant, labels: {platform.example.com/layer: core}}
spec:
  limits: [{type: Container, defaultRequest: {cpu: 100m, memory: 128Mi}, default: {memory: 512Mi}}]
