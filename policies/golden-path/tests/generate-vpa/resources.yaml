apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: shop
  uid: 7c9e6679-7425-40de-944b-e07fc1f90ae7
  labels: {usher/vpa-mode: auto}
