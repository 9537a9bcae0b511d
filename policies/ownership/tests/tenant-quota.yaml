apiVersion: v1
kind: ResourceQuota
metadata: {name: tenant, namespace: new-tenant, labels: {platform.example.com/layer: core}}
spec:
  hard: {requests.cpu: "8", requests.memory: 16Gi, limits.memory: 32Gi, pods: "100"}
