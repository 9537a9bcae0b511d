apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: far-away}
spec: {location: US, publicAccessPrevention: enforced}
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: open}
spec: {location: eu}
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: alias, namespace: other}
spec: {location: eu, publicAccessPrevention: enforced, resourceID: shop-invoices}
---
apiVersion: sql.cnrm.cloud.google.com/v1beta1
kind: SQLInstance
metadata: {name: public-by-default}
spec: {settings: {tier: db-f1-micro}}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: owner}
spec: {role: roles/owner, member: "user:ann@example.com"}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicy
metadata: {name: everybody}
spec: {bindings: [{role: roles/viewer, members: ["user:ann@example.com", allUsers]}]}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPartialPolicy
metadata: {name: anybody}
spec: {bindings: [{role: roles/viewer, members: [{member: allAuthenticatedUsers}]}]}
---
apiVersion: s3.aws.upbound.io/v1beta1
kind: Bucket
metadata: {name: shop-invoices}
spec: {forProvider: {region: us-east-1}}
---
apiVersion: s3.aws.upbound.io/v1beta1
kind: BucketACL
metadata: {name: public-acl}
spec: {forProvider: {acl: public-read}}
---
apiVersion: s3.aws.upbound.io/v1beta1
kind: BucketACL
metadata: {name: private-acl}
spec: {forProvider: {acl: private}}
---
apiVersion: rds.aws.upbound.io/v1beta1
kind: Instance
metadata: {name: exposed}
spec: {forProvider: {region: eu-west-1, publiclyAccessible: true}}
