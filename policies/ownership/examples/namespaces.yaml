apiVersion: v1
kind: Namespace
metadata:
  name: monitoring
  labels: {platform.example.com/layer: infrastructure}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {platform.example.com/layer: business}
  # The group that gets the tenant's role here. Its members must be among the layer's owners too.
  annotations: {platform.example.com/team: shop-team}
