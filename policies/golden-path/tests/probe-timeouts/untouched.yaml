apiVersion: v1
kind: Pod
metadata: {name: no-probes}
spec:
  containers: [{name: web, image: app}]
---
apiVersion: v1
kind: Pod
metadata:
  name: from-a-template
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: "1", controller: true}]
spec:
  containers:
    - {name: web, readinessProbe: {grpc: {port: 1}, successThreshold: 1, timeoutSeconds: 1}}
