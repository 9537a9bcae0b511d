apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: pod-security
policies: [../policy.yaml]
resources: [../examples/restricted.yaml, ../examples/baseline.yaml, ../examples/privileged.yaml, elsewhere.yaml]
results:
  - {policy: pod-security, rule: baseline, resources: [restricted, baseline, plain], result: pass}
  - {policy: pod-security, rule: baseline, resources: [privileged, on-host], result: fail}
  - {policy: pod-security, rule: baseline, resources: [system], result: skip}
  - {policy: pod-security, rule: restricted, resources: [restricted], result: pass}
  - {policy: pod-security, rule: restricted, resources: [baseline, privileged], result: fail}
  - {policy: pod-security, rule: restricted, resources: [plain, on-host, system], result: skip}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: pod-security-spares-an-unchanged-pod
policies: [../policy.yaml]
resources: [../examples/privileged.yaml]
values:
  globalValues:
    request.operation: UPDATE
results:
  - {policy: pod-security, rule: baseline, resources: [privileged], result: skip}
  - {policy: pod-security, rule: restricted, resources: [privileged], result: skip}
---
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: pod-security-judges-a-changed-pod
policies: [../policy.yaml]
resources: [../examples/privileged.yaml]
values:
  globalValues:
    request.operation: UPDATE
    request.oldObject.spec.template.spec.hostPID: false
results:
  - {policy: pod-security, rule: baseline, resources: [privileged], result: fail}
