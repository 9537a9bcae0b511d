apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: unique-ingress-by-api-call-create
policies: [../unique-ingress.yaml]
resources: [../../golden-path/tests/unique-ingress/created.yaml]
clusterResources: [../../golden-path/tests/unique-ingress/cluster.yaml]
results:
  - policy: unique-ingress-by-api-call
    rule: route-is-free
    resources: [same-route, other/cart, last-of-several, same-without-host, path-left-out, same-odd-path]
    result: fail
  - policy: unique-ingress-by-api-call
    rule: route-is-free
    resources: [other-path, other-host, crossed, free-without-host, star-is-text, repeats-itself]
    result: pass
  - policy: unique-ingress-by-api-call
    rule: route-is-free
    resources: [no-rules, no-http]
    result: skip
checks:
  - match:
      resource: {metadata: {name: same-route}}
    assert:
      (contains(message, 'host shop.example and path /cart are already used by Ingress shop/cart')): true
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: unique-ingress-by-api-call-update
policies: [../unique-ingress.yaml]
resources: [../../golden-path/tests/unique-ingress/updated.yaml]
clusterResources: [../../golden-path/tests/unique-ingress/cluster.yaml]
values:
  globalValues:
    request.operation: UPDATE
results:
  - {policy: unique-ingress-by-api-call, rule: route-is-free, resources: [cart, old-a], result: pass}
  - {policy: unique-ingress-by-api-call, rule: route-is-free, resources: [blog, old-b], result: fail}
