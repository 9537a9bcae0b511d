apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: ownership
  annotations:
    policies.kyverno.io/title: Ownership in three layers
    policies.kyverno.io/category: Multi-tenancy
    pod-policies.kyverno.io/autogen-controllers: none
    # A list of kinds would leave every other kind without an owner.
    usher/lint-ignore: wildcard-fails-closed
spec:
  background: false
  rules:
    # Cluster-scoped objects, and the namespaces of neither other layer.
    - name: core-layer
      context:
        # ---- Settings -------------------------------------------------------------------------
        - &settings
          name: settings
          variable:
            value:
              owners:
                core: cluster-admins
                infrastructure: infrastructure-team
                business: product-teams
              # These act in every layer. Add each operator that writes outside its own namespace.
              trustedGroups:
                - system:masters
                - system:nodes
                - system:bootstrappers
                - system:serviceaccounts:kube-system
                - system:serviceaccounts:usher
                - system:serviceaccounts:argocd
              trustedUsers: [system:kube-controller-manager, system:kube-scheduler]
              # The start of each URL that an Argo CD Application may deploy from. End it with "/".
              repositories: [https://git.example.com/platform/, https://git.example.com/products/]
              tenantRole: edit
              tenantQuota: {requests.cpu: "8", requests.memory: 16Gi, limits.memory: 32Gi, pods: "100"}
              # For a container that names no resources, which the quota would otherwise refuse.
              tenantRequests: {cpu: 100m, memory: 128Mi}
              tenantLimits: {memory: 512Mi}
        # ---------------------------------------------------------------------------------------
        - &groups
          name: groups
          variable:
            jmesPath: request.userInfo.groups
            default: []
        - &trusted
          name: trusted
          variable:
            jmesPath: >-
              contains(settings.trustedUsers, request.userInfo.username || '')
              || length(map(&contains(`{{ settings.trustedGroups }}`, @), groups)[?@]) > `0`
        # The layer that the object names, before this write and after it.
        - &labelled
          name: labelled
          variable:
            jmesPath: >-
              [request.oldObject, request.object][?@]
              | map(&(metadata.labels."platform.example.com/layer" || ''), @)
        - name: layers
          variable:
            jmesPath: >-
              (request.namespace || (request.object || request.oldObject).kind == 'Namespace') && ['core']
              || map(&(contains(['infrastructure', 'business'], @) && @ || 'core'), labelled)
      match:
        any:
          - resources:
              kinds: [Namespace]
          - resources:
              kinds: ["*"]
              namespaceSelector: &neitherLayer
                matchExpressions:
                  - {key: platform.example.com/layer, operator: NotIn, values: [infrastructure, business]}
          - resources:
              kinds: &parts ["*/scale", Pod/exec, Pod/attach, Pod/ephemeralcontainers]
              namespaceSelector: *neitherLayer
      exclude: &applications
        any:
          - resources:
              kinds: [argoproj.io/*/Application]
      # A namespace's own service accounts are its workloads, which their owners put there.
      preconditions: &byAnOutsider
        all:
          - key: >-
              {{ trusted || (request.namespace || '') != '' && serviceAccountNamespace == request.namespace
              && !contains(labelled, 'core') }}
            operator: Equals
            value: false
      validate: &onlyOwners
        failureAction: Enforce
        # Otherwise an outsider, who could not have created the object, could update it.
        allowExistingViolations: false
        deny:
          conditions:
            any:
              - key: "{{ contains(groups, lookup(settings.owners, layers[0])) }}"
                operator: Equals
                value: false
                message: >-
                  This belongs to the {{ layers[0] }} layer, which only the group
                  {{ lookup(settings.owners, layers[0]) }} may change.
              - key: "{{ contains(groups, lookup(settings.owners, layers[-1])) }}"
                operator: Equals
                value: false
                message: >-
                  Only the group {{ lookup(settings.owners, layers[-1]) }} may move this to the
                  {{ layers[-1] }} layer.

    - name: infrastructure-layer
      context:
        - *settings
        - *groups
        - *trusted
        - *labelled
        - name: layers
          variable:
            jmesPath: map(&(@ == 'core' && @ || 'infrastructure'), labelled)
      match:
        any:
          - resources:
              kinds: ["*"]
              namespaceSelector: &infrastructure
                matchLabels: {platform.example.com/layer: infrastructure}
          - resources:
              kinds: *parts
              namespaceSelector: *infrastructure
      exclude: *applications
      preconditions: *byAnOutsider
      validate: *onlyOwners

    - name: business-layer
      context:
        - *settings
        - *groups
        - *trusted
        - *labelled
        - name: layers
          variable:
            jmesPath: map(&(@ == 'core' && @ || 'business'), labelled)
      match:
        any:
          - resources:
              kinds: ["*"]
              namespaceSelector: &business
                matchLabels: {platform.example.com/layer: business}
          - resources:
              kinds: *parts
              namespaceSelector: *business
      exclude: *applications
      preconditions: *byAnOutsider
      validate: *onlyOwners

    # Argo CD deploys with rights of its own, so an Application belongs to the layer that it
    # deploys to, which its project names, wherever it is stored.
    - name: application-owner
      context:
        - *settings
        - *groups
        - *trusted
        - name: layers
          variable:
            jmesPath: >-
              [request.oldObject, request.object][?@]
              | map(&(contains(['infrastructure', 'business'], spec.project || '') && spec.project || 'core'), @)
      match: *applications
      preconditions:
        all:
          - {key: "{{ trusted }}", operator: Equals, value: false}
      validate: *onlyOwners

    - name: application-destination
      context:
        - name: project
          variable:
            jmesPath: request.object.spec.project || ''
            default: ""
        - name: destination
          variable:
            jmesPath: request.object.spec.destination
            default: {}
        - name: destinationLayer
          apiCall:
            urlPath: /api/v1/namespaces/{{ destination.namespace }}
            jmesPath: metadata.labels."platform.example.com/layer" || 'core'
            default: core
      match: &writtenApplications
        any:
          - resources:
              kinds: [argoproj.io/*/Application]
              operations: [CREATE, UPDATE]
      # Argo CD must still be able to write the status of an Application from before this policy.
      preconditions: &specChanges
        all:
          - key: "{{ request.operation == 'CREATE' || request.object.spec != request.oldObject.spec }}"
            operator: Equals
            value: true
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        deny:
          conditions:
            any:
              - key: "{{ contains(['core', 'infrastructure', 'business'], project) }}"
                operator: Equals
                value: false
                message: The project must be core, infrastructure or business.
              - key: "{{ destination.server == 'https://kubernetes.default.svc' || destination.name == 'in-cluster' }}"
                operator: Equals
                value: false
                message: The destination must be this cluster.
              - key: "{{ regex_match('^[-a-z0-9]+$', destination.namespace || '') && destinationLayer == project }}"
                operator: Equals
                value: false
                message: The destination must be a namespace of the {{ project }} layer.

    - name: application-sources
      context: [*settings]
      match: *writtenApplications
      preconditions: *specChanges
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        message: The repository {{ element0 }} is not under {{ join(' or ', settings.repositories) }}.
        foreach:
          - list: "request.object.spec.[source, sources, sourceHydrator.drySource][][].repoURL"
            context:
              - name: url
                variable:
                  jmesPath: base64_encode(element)
            deny:
              conditions:
                any:
                  # A URL may hold quotes, so it enters the expression encoded.
                  - key: "{{ length(settings.repositories[?starts_with(base64_decode('{{ url }}'), @)]) }}"
                    operator: Equals
                    value: 0
                  - key: "{{ regex_match('[.][.]|%', element) }}"
                    operator: Equals
                    value: true

    - name: tenant-quota
      context: [*settings]
      match: &tenants
        any:
          - resources:
              kinds: [Namespace]
              selector: *business
      generate:
        <<: &default
          name: tenant
          namespace: "{{ request.object.metadata.name }}"
          synchronize: true
        apiVersion: v1
        kind: ResourceQuota
        data:
          metadata: &ownedByCore
            labels: {platform.example.com/layer: core}
          spec:
            hard: "{{ settings.tenantQuota }}"

    - name: tenant-limits
      context: [*settings]
      match: *tenants
      generate:
        <<: *default
        apiVersion: v1
        kind: LimitRange
        data:
          metadata: *ownedByCore
          spec:
            limits:
              - type: Container
                defaultRequest: "{{ settings.tenantRequests }}"
                default: "{{ settings.tenantLimits }}"

    - name: tenant-network
      match: *tenants
      generate:
        <<: *default
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        data:
          metadata: *ownedByCore
          spec:
            podSelector: {}
            policyTypes: [Ingress]
            ingress:
              - from:
                  - podSelector: {}
                  - namespaceSelector: *infrastructure

    - name: tenant-access
      context: [*settings]
      match: *tenants
      generate:
        <<: *default
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        data:
          metadata: *ownedByCore
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ settings.tenantRole }}"}
          subjects:
            - apiGroup: rbac.authorization.k8s.io
              kind: Group
              name: '{{ request.object.metadata.annotations."platform.example.com/team" || settings.owners.business }}'
