apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cart, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /cart}, {path: /pay}, {path: /new}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /blog}, {path: /pay}]}}
---
# Both of these had the route before the policy.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: old-a, namespace: shop}
spec:
  rules:
    - {host: old.example, http: {paths: [{path: /}, {path: /new}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: old-b, namespace: shop}
spec:
  rules:
    - {host: old.example, http: {paths: [{path: /}]}}
    - {host: shop.example, http: {paths: [{path: /cart}]}}
