# The Ingresses that are already stored. Backends are left out.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cart, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /cart}, {path: /pay}]}}
    - {host: api.example, http: {paths: [{path: /}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: catch-all, namespace: edge}
spec:
  rules:
    - {http: {paths: [{path: /status}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wildcard, namespace: edge}
spec:
  rules:
    - {host: "*.apps.example", http: {paths: [{path: "/it's/{{x}}/.*"}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: fallback, namespace: edge}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: no-paths, namespace: edge}
spec:
  rules:
    - {host: shop.example}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /blog}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: old-a, namespace: shop}
spec:
  rules:
    - {host: old.example, http: {paths: [{path: /}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: old-b, namespace: shop}
spec:
  rules:
    - {host: old.example, http: {paths: [{path: /}]}}
