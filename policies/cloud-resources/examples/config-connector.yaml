apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata:
  name: shop-invoices
  labels: {environment: staging}
spec:
  location: EU
  publicAccessPrevention: enforced
---
apiVersion: sql.cnrm.cloud.google.com/v1beta1
kind: SQLInstance
metadata:
  name: shop-orders
spec:
  region: europe-west4
  databaseVersion: POSTGRES_16
  settings:
    tier: db-custom-2-8192
    ipConfiguration: {ipv4Enabled: false, privateNetworkRef: {name: shop}}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: shop-reads-invoices
spec:
  role: roles/storage.objectViewer
  member: group:shop@example.com
  resourceRef: {kind: StorageBucket, name: shop-invoices}
