apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: same-route, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /cart}]}}
---
# The holder's name, in another namespace.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cart, namespace: other}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /cart}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: last-of-several, namespace: shop}
spec:
  rules:
    - {host: new.example, http: {paths: [{path: /a}]}}
    - {host: shop.example, http: {paths: [{path: /free}, {path: /pay}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: same-without-host, namespace: shop}
spec:
  rules:
    - {http: {paths: [{path: /status}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: path-left-out, namespace: shop}
spec:
  rules:
    - {host: api.example, http: {paths: [{pathType: ImplementationSpecific}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: same-odd-path, namespace: shop}
spec:
  rules:
    - {host: "*.apps.example", http: {paths: [{path: "/it's/{{x}}/.*"}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: other-path, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: /cart/v2}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: other-host, namespace: shop}
spec:
  rules:
    - {host: new.example, http: {paths: [{path: /cart}, {path: /status}]}}
---
# The holder has each host and each path, but in other pairs.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: crossed, namespace: shop}
spec:
  rules:
    - {host: api.example, http: {paths: [{path: /cart}]}}
    - {host: shop.example, http: {paths: [{path: /}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: free-without-host, namespace: shop}
spec:
  rules:
    - {http: {paths: [{path: /cart}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: star-is-text, namespace: shop}
spec:
  rules:
    - {host: shop.example, http: {paths: [{path: "/*"}]}}
    - {host: "*.example", http: {paths: [{path: /cart}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: repeats-itself, namespace: shop}
spec:
  rules:
    - {host: new.example, http: {paths: [{path: /a}, {path: /a}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: no-rules, namespace: shop}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: no-http, namespace: shop}
spec:
  rules:
    - {host: shop.example}
