# Raises timeoutSeconds to 5 on readiness, liveness and startup probes where the author left it out.
# It covers containers and sidecars, in Pods and in every built-in workload, and adds no probe.
#
# The API server has defaulted the field to 1 before any policy sees it, so a 1 is kept only where
# the request shows that the author wrote it:
#
#   kubectl apply                     in the last-applied-configuration annotation
#   server-side apply, Helm 4         in the Apply entry of managedFields
#   a file given to `usher apply`     as it is, since nothing has defaulted it
#
# It cannot tell with kubectl create, replace, edit or patch, with Helm 3, or with an object that an
# operator writes: there an explicit 1 is raised too. Write 2, or apply the manifest.
#
# What a built-in workload makes from its template is left alone, since the template was already
# decided. A workload from before this policy is raised at its next update, which rolls it out.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: probe-timeouts
  annotations:
    policies.kyverno.io/title: Probe timeouts
    policies.kyverno.io/category: Reliability
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  rules:
    - name: raise-default-timeout
      match:
        any:
          # The probes of these two cannot change once they are stored.
          - resources:
              kinds: [v1/Pod, batch/v1/Job]
              operations: [CREATE]
          - resources:
              kinds:
                - apps/v1/Deployment
                - apps/v1/StatefulSet
                - apps/v1/DaemonSet
                - apps/v1/ReplicaSet
                - batch/v1/CronJob
                - v1/ReplicationController
              operations: [CREATE, UPDATE]
      preconditions:
        all:
          - key: "{{ request.object.metadata.ownerReferences[?controller].kind || `[]` }}"
            operator: AllNotIn
            value: [Deployment, StatefulSet, DaemonSet, ReplicaSet, CronJob, Job, ReplicationController]
      context:
        - name: timeoutSeconds
          variable:
            value: 5
        # The path from the object to its Pod's spec.
        - name: podPath
          variable:
            jmesPath: >-
              (request.object.kind == 'Pod' && 'spec')
              || (request.object.kind == 'CronJob' && 'spec.jobTemplate.spec.template.spec')
              || 'spec.template.spec'
        - name: pod
          variable:
            jmesPath: request.object.{{ podPath }}
            default: {}
        - name: lastApplied
          variable:
            jmesPath: >-
              parse_json(request.object.metadata.annotations."kubectl.kubernetes.io/last-applied-configuration").{{ podPath }}
            default: {}
        - name: appliedFields
          variable:
            jmesPath: >-
              request.object.metadata.managedFields[?operation == 'Apply'].fieldsV1."f:{{ replace_all(podPath, '.', '"."f:') }}"
            default: []
      mutate:
        foreach:
          - list: "['containers', 'initContainers']"
            foreach:
              - list: lookup(pod, element0) || `[]`
                foreach:
                  - list: "['readinessProbe', 'livenessProbe', 'startupProbe']"
                    context:
                      - name: probe
                        variable:
                          jmesPath: element1.{{ element2 }}
                          default: {}
                      # The API server fills in successThreshold whenever it fills in the timeout.
                      - name: written
                        variable:
                          jmesPath: >-
                            (probe.timeoutSeconds && !(probe.successThreshold || `false`))
                            || (lastApplied.{{ element0 }}[?name == '{{ element1.name }}'].{{ element2 }} | [?timeoutSeconds == `1`])
                            || appliedFields[]."f:{{ element0 }}"."k:{\"name\":\"{{ element1.name }}\"}"."f:{{ element2 }}"."f:timeoutSeconds"
                          default: false
                    preconditions:
                      all:
                        - key: "{{ length(probe) > `0` && (probe.timeoutSeconds || `1`) == `1` && !written }}"
                          operator: Equals
                          value: true
                    patchesJson6902: |-
                      - op: add
                        path: /{{ replace_all(podPath, '.', '/') }}/{{ element0 }}/{{ elementIndex1 }}/{{ element2 }}/timeoutSeconds
                        value: {{ timeoutSeconds }}
