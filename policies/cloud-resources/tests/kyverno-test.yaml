apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: cloud-resources-allowed
policies: [../policy.yaml]
resources: [../examples/config-connector.yaml, ../examples/crossplane.yaml]
clusterResources: [crds.yaml]
results:
  - {policy: cloud-resources, rule: default-labels, resources: [shop-invoices], patchedResources: patched.yaml, result: pass}
  - {policy: cloud-resources, rule: default-tags, resources: [shop-images], patchedResources: patched.yaml, result: pass}
  - {policy: cloud-resources, rule: allowed-regions, resources: [shop-invoices, shop-orders, shop-images, ledger], result: pass}
  - {policy: cloud-resources, rule: private-google-buckets, resources: [shop-invoices], result: pass}
  - {policy: cloud-resources, rule: private-google-databases, resources: [shop-orders], result: pass}
  - {policy: cloud-resources, rule: narrow-google-grants, resources: [shop-reads-invoices], result: pass}
  - {policy: cloud-resources, rule: private-aws-databases, resources: [ledger], result: pass}
  - {policy: cloud-resources, rule: encrypted-aws-databases, resources: [ledger], result: pass}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: cloud-resources-refused
policies: [../policy.yaml]
resources: [refused.yaml]
clusterResources: [crds.yaml, ../examples/config-connector.yaml]
results:
  - {policy: cloud-resources, rule: allowed-regions, resources: [far-away, public-by-default, shop-invoices], result: fail}
  - {policy: cloud-resources, rule: private-google-buckets, resources: [open], result: fail}
  - {policy: cloud-resources, rule: private-google-databases, resources: [public-by-default], result: fail}
  - {policy: cloud-resources, rule: narrow-google-grants, resources: [owner, everybody, anybody], result: fail}
  - {policy: cloud-resources, rule: private-aws-buckets, resources: [public-acl], result: fail}
  - {policy: cloud-resources, rule: private-aws-buckets, resources: [private-acl], result: pass}
  - {policy: cloud-resources, rule: private-aws-databases, resources: [exposed], result: fail}
  - {policy: cloud-resources, rule: encrypted-aws-databases, resources: [exposed], result: fail}
  - {policy: cloud-resources, rule: one-object-for-a-bucket, resources: [alias], result: fail}
  - {policy: cloud-resources, rule: one-object-for-a-bucket, resources: [shop-invoices], result: pass}
