# Lets usher read what policy.yaml matches, for its unique rule and for reports.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher:cloud-resources
  labels:
    rbac.kyverno.io/aggregate-to-background-controller: "true"
rules:
  - apiGroups: [storage.cnrm.cloud.google.com]
    resources: [storagebuckets]
    verbs: &read [get, list, watch]
  - {apiGroups: [sql.cnrm.cloud.google.com], resources: [sqlinstances], verbs: *read}
  - {apiGroups: [redis.cnrm.cloud.google.com], resources: [redisinstances], verbs: *read}
  - {apiGroups: [pubsub.cnrm.cloud.google.com], resources: [pubsubtopics], verbs: *read}
  - {apiGroups: [iam.cnrm.cloud.google.com], resources: [iampolicies, iampartialpolicies, iampolicymembers], verbs: *read}
  - {apiGroups: [s3.aws.upbound.io], resources: [buckets, bucketacls], verbs: *read}
  - {apiGroups: [rds.aws.upbound.io], resources: [instances], verbs: *read}
