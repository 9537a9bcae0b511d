# As authors write them.
apiVersion: v1
kind: Pod
metadata: {name: written}
spec:
  initContainers:
    - {name: migrate, image: app}
    - {name: sidecar, image: proxy, restartPolicy: Always, startupProbe: {grpc: {port: 1}}}
  containers:
    - {name: bare, image: app}
    - name: web
      image: app
      readinessProbe: {grpc: {port: 1}}
      livenessProbe: {grpc: {port: 1}, timeoutSeconds: 1}
      startupProbe: {grpc: {port: 1}, timeoutSeconds: 30}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - {name: web, image: app, livenessProbe: {grpc: {port: 1}}}
---
# The rest are as an API server presents them, with defaults.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: client-side
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: >-
      {"spec": {"template": {"spec": {"containers": [
      {"name": "other", "readinessProbe": {"timeoutSeconds": 1}},
      {"name": "web", "readinessProbe": {}, "livenessProbe": {"timeoutSeconds": 1}}]}}}}
spec:
  template:
    spec:
      containers:
        - name: web
          readinessProbe: {grpc: {port: 1}, successThreshold: 1, timeoutSeconds: 1}
          livenessProbe: {grpc: {port: 1}, successThreshold: 1, timeoutSeconds: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: server-side
  managedFields:
    - operation: Apply
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:containers:
                k:{"name":"web"}: {"f:readinessProbe": {}, "f:livenessProbe": {"f:timeoutSeconds": {}}}
spec:
  template:
    spec:
      containers:
        - name: web
          readinessProbe: {grpc: {port: 1}, successThreshold: 1, timeoutSeconds: 1}
          livenessProbe: {grpc: {port: 1}, successThreshold: 1, timeoutSeconds: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: created
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: not JSON
  managedFields:
    - operation: Update
      fieldsV1:
        f:spec:
          f:containers:
            k:{"name":"web"}: {"f:readinessProbe": {"f:timeoutSeconds": {}}}
spec:
  containers:
    - {name: web, readinessProbe: {grpc: {port: 1}, successThreshold: 1, timeoutSeconds: 1}}
