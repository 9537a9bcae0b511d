# Holds shop.example/cart.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: cart
spec:
  rules:
    - host: shop.example
      http:
        paths:
          - path: /cart
            pathType: Prefix
            backend:
              service: {name: cart, port: {number: 80}}
