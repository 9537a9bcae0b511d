apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: pod-security
  annotations:
    policies.kyverno.io/title: Pod Security Standards
    policies.kyverno.io/category: Pod Security
    policies.kyverno.io/severity: high
spec:
  rules:
    - name: baseline
      context: &context
        # ---- Settings -------------------------------------------------------------------------
        # A level is restricted, baseline or privileged. Any other word counts as restricted.
        - name: settings
          variable:
            value:
              level: restricted
              namespaces:
                kube-system: privileged
                legacy: baseline
        # ---------------------------------------------------------------------------------------
        - name: level
          variable:
            jmesPath: lookup(settings.namespaces, request.namespace) || settings.level
      match: &pods
        any:
          - resources:
              kinds: [Pod]
              operations: [CREATE, UPDATE]
      preconditions:
        all:
          - {key: "{{ level }}", operator: NotEquals, value: privileged}
          # What ran before this policy can still be scaled, labelled and deleted. A change to its
          # Pod must meet the standard, so that one old fault does not excuse new ones.
          - &podChanges
            key: >-
              {{ request.operation != 'UPDATE' || request.object.spec != request.oldObject.spec }}
            operator: Equals
            value: true
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        podSecurity: {level: baseline, version: latest}

    - name: restricted
      context: *context
      match: *pods
      preconditions:
        all:
          - {key: "{{ level }}", operator: AllNotIn, value: [privileged, baseline]}
          - *podChanges
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        podSecurity: {level: restricted, version: latest}
