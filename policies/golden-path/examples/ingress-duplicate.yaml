# unique-ingress denies this once ingress.yaml is stored.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: basket
spec:
  rules:
    - host: shop.example
      http:
        paths:
          - path: /cart
            pathType: Prefix
            backend:
              service: {name: basket, port: {number: 80}}
