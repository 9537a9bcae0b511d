# Every option.
apiVersion: platform.example.com/v1
kind: Microservice
metadata:
  name: checkout
spec:
  image: registry.example/checkout:1.4.2
  replicas: 3
  port: 8080
  env:
    - {name: CURRENCY, value: EUR}
    - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: checkout, key: url}}}
  metricsPath: /internal/metrics
  ingress: {host: shop.example.com, path: /checkout}
  sidecar: {image: "registry.example/sql-proxy:2.11", args: [--port=5432]}
