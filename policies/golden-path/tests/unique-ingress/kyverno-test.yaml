apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: unique-ingress-create
policies: [../../unique-ingress.yaml]
resources: [created.yaml]
clusterResources: [cluster.yaml]
results:
  - policy: unique-ingress
    rule: route-is-free
    resources: [same-route, other/cart, last-of-several, same-without-host, path-left-out, same-odd-path]
    result: fail
  - policy: unique-ingress
    rule: route-is-free
    resources: [other-path, other-host, crossed, free-without-host, star-is-text, repeats-itself]
    result: pass
  - policy: unique-ingress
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
  name: unique-ingress-update
policies: [../../unique-ingress.yaml]
resources: [updated.yaml]
clusterResources: [cluster.yaml]
values:
  globalValues:
    request.operation: UPDATE
results:
  - {policy: unique-ingress, rule: route-is-free, resources: [cart, old-a], result: pass}
  - {policy: unique-ingress, rule: route-is-free, resources: [blog, old-b], result: fail}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: unique-ingress-together
policies: [../../unique-ingress.yaml]
resources: [together.yaml]
results:
  - {policy: unique-ingress, rule: route-is-free, resources: [first, third], result: pass}
  - {policy: unique-ingress, rule: route-is-free, resources: [second], result: fail}
