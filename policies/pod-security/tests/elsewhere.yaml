apiVersion: v1
kind: Pod
metadata: {name: plain, namespace: legacy}
spec:
  containers: [{name: web, image: "web:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: on-host, namespace: legacy}
spec:
  hostNetwork: true
  containers: [{name: web, image: "web:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: system, namespace: kube-system}
spec:
  hostNetwork: true
  containers: [{name: web, image: "web:1"}]
