# probe-timeouts raises the readiness probe's timeout and keeps the explicit 1 of the liveness probe.
# generate-vpa adds a VerticalPodAutoscaler named web.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example/web:1.0
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            timeoutSeconds: 1
