apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: air-gap-images
  annotations:
    policies.kyverno.io/title: Images from the private registry
    policies.kyverno.io/category: Supply chain
    # Not ReplicaSet: a Deployment does not recognise one whose template differs from its own, and
    # would go on making more.
    pod-policies.kyverno.io/autogen-controllers: CronJob,DaemonSet,Deployment,Job,StatefulSet
spec:
  rules:
    - name: rewrite-images
      context:
        # ---- Settings -------------------------------------------------------------------------
        - &settings
          name: settings
          variable:
            value:
              # A host, with any port and path, and no "/" at its end.
              registry: registry.internal.example
        # ---------------------------------------------------------------------------------------
        # An update keeps the images that it had: rewriting one would restart its container.
        - &kept
          name: kept
          variable:
            jmesPath: >-
              request.oldObject.spec.[[containers, initContainers, ephemeralContainers][].image, volumes[].image.reference][]
            default: []
      match: &pods
        any:
          - resources:
              kinds: [Pod]
              operations: [CREATE, UPDATE]
      mutate:
        foreach:
          - list: request.object.spec.containers[?image]
            <<: &rewriting
              context:
                - name: written
                  variable:
                    jmesPath: element.image
                # The first step of a name is a host only if it has a dot or a port, or is localhost.
                - &withHost
                  name: withHost
                  variable:
                    jmesPath: >-
                      regex_match('^([^/]*[.:][^/]*|localhost)/', written) && written || join('/', ['docker.io', written])
                - &inFull
                  name: inFull
                  variable:
                    jmesPath: >-
                      regex_replace_all('^docker[.]io/([^/]+)$', regex_replace_all('^index[.]docker[.]io/', withHost, 'docker.io/'),
                                        'docker.io/library/$1')
                # The host becomes a step of the path, where a colon cannot stand.
                - &mirrored
                  name: mirrored
                  variable:
                    jmesPath: join('/', [settings.registry, regex_replace_all('^([^/:]+):([0-9]+/)', inFull, '$1-$2')])
              preconditions: &isPublic
                all:
                  - key: "{{ starts_with(written, join('', [settings.registry, '/'])) || contains(kept, written) }}"
                    operator: Equals
                    value: false
            patchStrategicMerge:
              spec:
                containers: &rewritten
                  - {name: "{{ element.name }}", image: "{{ mirrored }}"}
          - list: request.object.spec.initContainers[?image] || `[]`
            <<: *rewriting
            patchStrategicMerge:
              spec:
                initContainers: *rewritten
          - list: request.object.spec.ephemeralContainers[?image] || `[]`
            <<: *rewriting
            patchStrategicMerge:
              spec:
                ephemeralContainers: *rewritten
          - list: request.object.spec.volumes[?image.reference] || `[]`
            context:
              - {name: written, variable: {jmesPath: element.image.reference}}
              - *withHost
              - *inFull
              - *mirrored
            preconditions: *isPublic
            patchStrategicMerge:
              spec:
                volumes:
                  - {name: "{{ element.name }}", image: {reference: "{{ mirrored }}"}}

    # Catches what another webhook adds after the rewrite, and reports what was running before.
    - name: images-are-private
      context: [*settings, *kept]
      match: *pods
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        message: The image {{ element }} is not in {{ settings.registry }}.
        foreach:
          - list: request.object.spec.[[containers, initContainers, ephemeralContainers][].image, volumes[].image.reference][]
            deny:
              conditions:
                all:
                  - key: "{{ starts_with(element, join('', [settings.registry, '/'])) || contains(kept, element) }}"
                    operator: Equals
                    value: false
