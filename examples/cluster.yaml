# What the demo's cluster holds. reviews/ingress-create.json asks for this Ingress's route.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: storefront
  namespace: legacy
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /checkout
            pathType: Prefix
            backend:
              service: {name: storefront, port: {number: 80}}
