apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: microservice-expands
policies: [../policy.yaml]
resources: [../examples/checkout.yaml, ../examples/worker.yaml, plain.yaml]
results:
  - {policy: microservice, rule: replicas-within-limit, result: pass}
  - {policy: microservice, rule: images-are-pinned, result: pass}
  - {policy: microservice, rule: options-fit-together, result: pass}
  - {policy: microservice, rule: deployment, resources: [checkout, worker], generatedResource: deployments.yaml, result: pass}
  - {policy: microservice, rule: disruption-budget, resources: [worker], generatedResource: disruption-budget.yaml, result: pass}
  - {policy: microservice, rule: service, resources: [checkout], generatedResource: service.yaml, result: pass}
  - {policy: microservice, rule: service-monitor, resources: [checkout, plain], generatedResource: service-monitors.yaml, result: pass}
  - {policy: microservice, rule: ingress, resources: [checkout], generatedResource: ingress.yaml, result: pass}
  - {policy: microservice, rule: service, resources: [worker], result: skip}
  - {policy: microservice, rule: service-monitor, resources: [worker], result: skip}
  - {policy: microservice, rule: ingress, resources: [worker, plain], result: skip}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: microservice-is-validated
policies: [../policy.yaml]
resources: [invalid.yaml]
clusterResources: [../crd.yaml, ../examples/checkout.yaml]
results:
  - {policy: microservice, rule: replicas-within-limit, resources: [too-many], result: fail}
  - {policy: microservice, rule: images-are-pinned, resources: [latest, port-is-no-tag, untagged-sidecar], result: fail}
  - {policy: microservice, rule: options-fit-together, resources: [route-to-nothing, metrics-from-nothing, 9lives], result: fail}
  - {policy: microservice, rule: route-is-free, resources: [same-route], result: fail}
  - {policy: microservice, rule: route-is-free, resources: [route-to-nothing], result: pass}
