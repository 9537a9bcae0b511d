# Offline, a kind with no CRD counts as namespaced.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buckets.s3.aws.upbound.io}
spec: {group: s3.aws.upbound.io, scope: Cluster, names: {kind: Bucket, plural: buckets}, versions: [{name: v1beta1}]}
