apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: generate-vpa
policies: [../../generate-vpa.yaml]
resources: [resources.yaml]
results:
  - policy: generate-vpa
    rule: vpa-for-deployment
    resources: [web, worker]
    generatedResource: generated.yaml
    result: pass
