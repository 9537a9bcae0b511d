# Denies an Ingress whose host and path another Ingress, in any namespace, already has. This is
# ../golden-path/unique-ingress.yaml without validate.unique, so that Kyverno can run it too.
#
# A route is a host and a path, compared as text. A rule without a host has the host "*", and a path
# that is left out is "/". The pathType and the ingress class do not count. An Ingress may keep the
# routes that it has, so duplicates from before this policy can still be updated and deleted.
#
# The check lists the stored Ingresses, so its cost grows with their number, and two that are created
# at the same moment can both pass.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: unique-ingress-by-api-call
  annotations:
    policies.kyverno.io/title: Unique Ingress routes
    policies.kyverno.io/category: Networking
spec:
  background: false
  rules:
    - name: route-is-free
      match:
        any:
          - resources:
              kinds: [networking.k8s.io/v1/Ingress]
              operations: [CREATE, UPDATE]
      context:
        - name: ingresses
          apiCall:
            urlPath: /apis/networking.k8s.io/v1/ingresses
            jmesPath: >-
              items[?spec.rules].{name: join('/', [metadata.namespace, metadata.name]), rules: spec.rules}
        - name: self
          variable:
            jmesPath: join('/', [request.object.metadata.namespace, request.object.metadata.name || ''])
      validate:
        failureAction: Enforce
        # Otherwise an Ingress that shares one route could go on to take any other.
        allowExistingViolations: false
        message: Ingress routes must be unique
        foreach:
          - list: request.object.spec.rules || `[]`
            foreach:
              - list: element0.http.paths || `[]`
                context:
                  # A path may hold quotes, so it enters the expression encoded.
                  - name: holders
                    variable:
                      jmesPath: >-
                        ingresses[?rules[?(host || '*') == '{{ element0.host || '*' }}'].http.paths[]
                        | [?(path || '/') == base64_decode('{{ base64_encode(element1.path || '/') }}')]].name
                deny:
                  conditions:
                    all:
                      - key: "{{ length(holders[?@ != '{{ self }}']) }}"
                        operator: GreaterThan
                        value: 0
                        message: >-
                          host {{ element0.host || '*' }} and path {{ element1.path || '/' }} are already
                          used by Ingress {{ join(', ', holders[?@ != '{{ self }}']) }}
                      - key: "{{ request.operation == 'UPDATE' && contains(holders, self) }}"
                        operator: Equals
                        value: false
