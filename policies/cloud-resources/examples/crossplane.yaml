apiVersion: s3.aws.upbound.io/v1beta1
kind: Bucket
metadata:
  name: shop-images
  labels: {crossplane.io/claim-namespace: shop}
spec:
  forProvider:
    region: eu-central-1
    tags: {cost-center: marketing}
---
apiVersion: rds.aws.upbound.io/v1beta1
kind: Instance
metadata:
  name: ledger
spec:
  forProvider: {region: eu-west-1, engine: postgres, instanceClass: db.t4g.medium, storageEncrypted: true}
