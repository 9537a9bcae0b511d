apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: air-gap-images
policies: [../images.yaml]
resources: [../examples/pod.yaml, workloads.yaml]
results:
  - {policy: air-gap-images, rule: rewrite-images, resources: [web, spellings, nightly], patchedResources: patched.yaml, result: pass}
  - {policy: air-gap-images, rule: rewrite-images, resources: [already-private], result: skip}
  - {policy: air-gap-images, rule: images-are-private, resources: [web, spellings, nightly, already-private], result: pass}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: air-gap-images-on-update
policies: [../images.yaml]
resources: [workloads.yaml]
values:
  globalValues:
    request.operation: UPDATE
results:
  - {policy: air-gap-images, rule: rewrite-images, resources: [spellings, nightly], result: skip}
  - {policy: air-gap-images, rule: images-are-private, resources: [spellings, nightly], result: pass}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: air-gap-rbac
policies: [../rbac.yaml]
resources: [../examples/refused.yaml, rbac-created.yaml]
results:
  - {policy: air-gap-rbac, rule: no-wildcard-roles, resources: [named], result: pass}
  - {policy: air-gap-rbac, rule: no-wildcard-roles, resources: [everything, any-verb, any-group, any-scale, any-url], result: fail}
  - {policy: air-gap-rbac, rule: no-new-cluster-admins, resources: [ci-is-admin, admin-in-namespace], result: fail}
  - {policy: air-gap-rbac, rule: no-new-cluster-admins, resources: [viewer], result: skip}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: air-gap-rbac-on-update
policies: [../rbac.yaml]
resources: [rbac-updated.yaml]
clusterResources: [rbac-stored.yaml]
values:
  globalValues:
    request.operation: UPDATE
results:
  - {policy: air-gap-rbac, rule: no-wildcard-roles, resources: [keeps], result: pass}
  - {policy: air-gap-rbac, rule: no-wildcard-roles, resources: [gains], result: fail}
  - {policy: air-gap-rbac, rule: no-new-cluster-admins, resources: [shrinks], result: pass}
  - {policy: air-gap-rbac, rule: no-new-cluster-admins, resources: [grows], result: fail}
