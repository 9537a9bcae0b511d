apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: microservice
  annotations:
    policies.kyverno.io/title: Microservices
    policies.kyverno.io/category: Platform
spec:
  # Fields that the rules leave out stay free for others, such as an autoscaler's replicas.
  useServerSideApply: true
  rules:
    - name: replicas-within-limit
      context:
        # ---- Settings -------------------------------------------------------------------------
        - &settings
          name: settings
          variable:
            value:
              maxReplicas: 20
              ingressClassName: nginx
              scrapeInterval: 30s
              # Replicas prefer to differ in this label of their node.
              spreadBy: kubernetes.io/hostname
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 512Mi}
              podSecurityContext:
                runAsNonRoot: true
                runAsUser: 10001
                seccompProfile: {type: RuntimeDefault}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
        # ---------------------------------------------------------------------------------------
        - &app
          name: app
          variable:
            jmesPath: request.object.spec
      match: &written
        any:
          - resources:
              kinds: [platform.example.com/v1/Microservice]
              operations: [CREATE, UPDATE]
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        message: A Microservice has at most {{ settings.maxReplicas }} replicas.
        deny:
          conditions:
            all:
              - key: "{{ app.replicas || `0` }}"
                operator: GreaterThan
                value: "{{ settings.maxReplicas }}"
              # One that had more before the limit was lowered may keep them.
              - key: "{{ app.replicas || `0` }}"
                operator: GreaterThan
                value: "{{ request.oldObject.spec.replicas || `0` }}"

    - name: images-are-pinned
      match: *written
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        message: The image {{ element }} needs a digest, or a tag other than latest.
        foreach:
          - list: "[request.object.spec.image || '', request.object.spec.sidecar.image]"
            deny:
              conditions:
                any:
                  - key: "{{ regex_match('^\\S+(@sha256:[0-9a-f]+|:[\\w.-]+)$', element) && !ends_with(element, ':latest') }}"
                    operator: Equals
                    value: false

    - name: options-fit-together
      match: *written
      context: [*app]
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        deny:
          conditions:
            any:
              - key: "{{ (app.ingress || app.metricsPath || `false`) && !(app.port || `false`) }}"
                operator: Equals
                value: true
                message: ingress and metricsPath need a port.
              - key: >-
                  {{ regex_match('^[a-z]([-a-z0-9]*[a-z0-9])?$', request.object.metadata.name)
                  && length(request.object.metadata.name) <= `63` }}
                operator: Equals
                value: false
                message: The name must suit a Service, so it starts with a letter, has no dot and is at most 63 long.

    - name: route-is-free
      match: *written
      validate:
        failureAction: Enforce
        unique:
          keys: "[request.object.spec.ingress][?host].{host: host, path: path || '/'}"

    - name: deployment
      match: &stored
        any:
          - resources:
              kinds: [platform.example.com/v1/Microservice]
      context:
        - *settings
        - *app
        - &labels
          name: labels
          variable:
            value:
              platform.example.com/microservice: "{{ request.object.metadata.name }}"
        # With an owner, Kubernetes removes the parts even while usher is down. A Microservice in a
        # file has no uid yet, and cannot be one.
        - &owners
          name: owners
          variable:
            jmesPath: >-
              [request.object] | [?metadata.uid].{apiVersion: apiVersion, kind: kind, name: metadata.name, uid: metadata.uid}
        - name: hardened
          variable:
            value:
              resources: "{{ settings.resources }}"
              securityContext: "{{ settings.securityContext }}"
              volumeMounts: [{name: tmp, mountPath: /tmp}]
        - name: serving
          variable:
            value:
              ports: [{name: http, containerPort: "{{ app.port }}", protocol: TCP}]
              readinessProbe: {tcpSocket: {port: http}, timeoutSeconds: 5}
        # `option && {field} || {}` leaves out the field of an option that is absent.
        - name: main
          variable:
            jmesPath: >-
              merge({name: 'app', image: app.image}, hardened,
                    app.port && serving || `{}`,
                    app.env && {env: app.env} || `{}`)
        - name: sidecars
          variable:
            jmesPath: >-
              app.sidecar && [merge({name: 'sidecar'}, app.sidecar, hardened)] || `[]`
        - name: workload
          variable:
            value:
              selector:
                matchLabels: "{{ labels }}"
              template:
                metadata:
                  labels: "{{ labels }}"
                spec:
                  automountServiceAccountToken: false
                  securityContext: "{{ settings.podSecurityContext }}"
                  affinity:
                    podAntiAffinity:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        - weight: 100
                          podAffinityTerm:
                            topologyKey: "{{ settings.spreadBy }}"
                            labelSelector:
                              matchLabels: "{{ labels }}"
                  containers: "{{ [main, sidecars][] }}"
                  volumes: [{name: tmp, emptyDir: {}}]
        - name: scaled
          variable:
            jmesPath: >-
              merge(app.replicas && {replicas: app.replicas} || `{}`, workload)
      generate:
        <<: &part
          name: "{{ request.object.metadata.name }}"
          namespace: "{{ request.object.metadata.namespace }}"
          synchronize: true
          generateExisting: true
          # Removing the policy must not take every service down.
          orphanDownstreamOnPolicyDelete: true
        apiVersion: apps/v1
        kind: Deployment
        data:
          metadata: &metadata
            labels: "{{ labels }}"
            ownerReferences: "{{ owners }}"
          spec: "{{ scaled }}"

    - name: disruption-budget
      match: *stored
      context: [*labels, *owners]
      generate:
        <<: *part
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        data:
          metadata: *metadata
          spec:
            maxUnavailable: 1
            unhealthyPodEvictionPolicy: AlwaysAllow
            selector:
              matchLabels: "{{ labels }}"

    - name: service
      match: *stored
      context: [*app, *labels, *owners]
      preconditions: &hasPort
        all:
          - {key: "{{ app.port || `0` }}", operator: GreaterThan, value: 0}
      generate:
        <<: *part
        apiVersion: v1
        kind: Service
        data:
          metadata: *metadata
          spec:
            selector: "{{ labels }}"
            ports: [{name: http, port: "{{ app.port }}", targetPort: http, protocol: TCP}]

    - name: service-monitor
      match: *stored
      context:
        - *settings
        - *app
        - *labels
        - *owners
        - name: endpoint
          variable:
            jmesPath: >-
              merge({port: 'http', interval: settings.scrapeInterval},
                    app.metricsPath && {path: app.metricsPath} || `{}`)
      preconditions: *hasPort
      generate:
        <<: *part
        apiVersion: monitoring.coreos.com/v1
        kind: ServiceMonitor
        data:
          metadata: *metadata
          spec:
            selector:
              matchLabels: "{{ labels }}"
            endpoints: ["{{ endpoint }}"]

    - name: ingress
      match: *stored
      context: [*settings, *app, *labels, *owners]
      preconditions:
        all:
          - {key: "{{ app.ingress.host || '' }}", operator: NotEquals, value: ""}
      generate:
        <<: *part
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        data:
          metadata: *metadata
          spec:
            ingressClassName: "{{ settings.ingressClassName }}"
            rules:
              - host: "{{ app.ingress.host }}"
                http:
                  paths:
                    - path: "{{ app.ingress.path || '/' }}"
                      pathType: Prefix
                      backend:
                        service:
                          name: "{{ request.object.metadata.name }}"
                          port: {name: http}
