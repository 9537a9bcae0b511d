apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: probe-timeouts
policies: [../../probe-timeouts.yaml]
resources: [resources.yaml, untouched.yaml]
results:
  - policy: probe-timeouts
    rule: raise-default-timeout
    resources: [written, nightly, client-side, server-side, created]
    patchedResources: patched.yaml
    result: pass
  - policy: probe-timeouts
    rule: raise-default-timeout
    resources: [no-probes, from-a-template]
    result: skip
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: probe-timeouts-second-time
policies: [../../probe-timeouts.yaml]
resources: [patched.yaml]
results:
  - {policy: probe-timeouts, rule: raise-default-timeout, result: skip}
