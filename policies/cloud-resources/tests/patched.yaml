apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata:
  name: shop-invoices
  labels: {environment: staging, cost-center: platform, team: default}
  annotations: {cnrm.cloud.google.com/deletion-policy: abandon}
spec: {location: EU, publicAccessPrevention: enforced}
---
apiVersion: s3.aws.upbound.io/v1beta1
kind: Bucket
metadata:
  name: shop-images
  labels: {crossplane.io/claim-namespace: shop, environment: production, cost-center: platform, team: shop}
spec:
  forProvider:
    region: eu-central-1
    tags: {cost-center: marketing, environment: production, team: shop}
