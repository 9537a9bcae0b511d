# Checked in order, with nothing stored. One that is refused holds none of its routes.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: first, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /a}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: second, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /a}, {path: /b}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: third, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /b}]}}
