apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: safe-plan
policies: [../private-endpoints.yaml, ../no-new-masters.yaml]
jsonPayload: ../examples/plan-safe.json
results:
  - {policy: private-cluster-endpoints, isValidatingPolicy: true, result: pass}
  - {policy: no-new-system-masters, isValidatingPolicy: true, result: pass}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: unsafe-plan
policies: [../private-endpoints.yaml, ../no-new-masters.yaml]
jsonPayload: ../examples/plan-unsafe.json
results:
  - {policy: private-cluster-endpoints, isValidatingPolicy: true, result: fail}
  - {policy: no-new-system-masters, isValidatingPolicy: true, result: fail}
