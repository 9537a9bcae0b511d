apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: checkout
  labels: &checkout {platform.example.com/microservice: checkout}
spec:
  selector: {matchLabels: *checkout}
  endpoints: [{port: http, interval: 30s, path: /internal/metrics}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: plain
  labels: &plain {platform.example.com/microservice: plain}
spec:
  selector: {matchLabels: *plain}
  endpoints: [{port: http, interval: 30s}]
