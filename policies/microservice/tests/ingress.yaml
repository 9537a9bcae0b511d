apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: checkout
  labels: {platform.example.com/microservice: checkout}
spec:
  ingressClassName: nginx
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /checkout, pathType: Prefix, backend: {service: {name: checkout, port: {name: http}}}}
