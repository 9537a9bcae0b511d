apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: too-many}
spec: {image: "web:1", replicas: 21}
---
apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: latest}
spec: {image: "web:latest"}
---
apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: port-is-no-tag}
spec: {image: "registry.example:5000/web"}
---
apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: untagged-sidecar}
spec: {image: "web:1", sidecar: {image: proxy}}
---
apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: route-to-nothing}
spec: {image: "web:1", ingress: {host: shop.example.com}}
---
apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: metrics-from-nothing}
spec: {image: "web:1", metricsPath: /metrics}
---
apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: 9lives}
spec: {image: "web:1"}
---
apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: same-route}
spec: {image: "web:1", port: 80, ingress: {host: shop.example.com, path: /checkout}}
