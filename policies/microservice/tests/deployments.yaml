apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  labels: &checkout {platform.example.com/microservice: checkout}
spec:
  replicas: 3
  selector: {matchLabels: *checkout}
  template:
    metadata: {labels: *checkout}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, seccompProfile: {type: RuntimeDefault}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: *checkout}}
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - name: app
          image: registry.example/checkout:1.4.2
          ports: [{name: http, containerPort: 8080, protocol: TCP}]
          readinessProbe: {tcpSocket: {port: http}, timeoutSeconds: 5}
          env:
            - {name: CURRENCY, value: EUR}
            - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: checkout, key: url}}}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
        - name: sidecar
          image: registry.example/sql-proxy:2.11
          args: [--port=5432]
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  labels: &worker {platform.example.com/microservice: worker}
spec:
  selector: {matchLabels: *worker}
  template:
    metadata: {labels: *worker}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, seccompProfile: {type: RuntimeDefault}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: *worker}}
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - name: app
          image: registry.example/worker:2.0
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
