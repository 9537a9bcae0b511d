apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: cloud-resources
  annotations:
    policies.kyverno.io/title: Guardrails for Config Connector and Crossplane
    policies.kyverno.io/category: Cloud
spec:
  rules:
    # Config Connector copies an object's labels to the cloud resource.
    - name: default-labels
      context:
        # ---- Settings -------------------------------------------------------------------------
        - &settings
          name: settings
          variable:
            value:
              # In lower case. Google's regions and multi-regions, and AWS's regions.
              regions: [europe-west1, europe-west4, eu, eu-central-1, eu-west-1]
              forbiddenRoles: [roles/owner, roles/editor]
              # Beside these, `team` is the resource's namespace, or that of its Crossplane claim.
              labels: {environment: production, cost-center: platform}
              teamWithoutNamespace: platform
        # ---------------------------------------------------------------------------------------
        - &labels
          name: labels
          variable:
            jmesPath: >-
              merge(settings.labels,
                    {team: request.namespace || request.object.metadata.labels."crossplane.io/claim-namespace"
                           || settings.teamWithoutNamespace})
      match:
        any:
          - resources:
              operations: &writes [CREATE, UPDATE]
              kinds:
                - &googleBucket storage.cnrm.cloud.google.com/*/StorageBucket
                - &googleDatabase sql.cnrm.cloud.google.com/*/SQLInstance
                - &googleCache redis.cnrm.cloud.google.com/*/RedisInstance
                - pubsub.cnrm.cloud.google.com/*/PubSubTopic
                - &awsBucket s3.aws.upbound.io/*/Bucket
                - &awsDatabase rds.aws.upbound.io/*/Instance
      mutate:
        patchStrategicMerge:
          metadata:
            labels: "{{ merge(labels, request.object.metadata.labels || `{}`) }}"

    # Crossplane does not copy them.
    - name: default-tags
      context: [*settings, *labels]
      match:
        any:
          - resources: {operations: *writes, kinds: [*awsBucket, *awsDatabase]}
      mutate:
        foreach:
          - list: keys(labels)
            patchStrategicMerge:
              spec:
                forProvider:
                  tags:
                    "{{ element }}": >-
                      {{ lookup(merge(labels, request.object.metadata.labels || `{}`,
                      request.object.spec.forProvider.tags || `{}`), element) }}

    # Deleting the object then leaves the data in the cloud.
    - name: keep-data-by-default
      match:
        any:
          - resources: {operations: [CREATE], kinds: [*googleBucket, *googleDatabase]}
      mutate:
        patchStrategicMerge:
          metadata:
            annotations:
              +(cnrm.cloud.google.com/deletion-policy): abandon

    - name: allowed-regions
      context:
        - *settings
        - name: region
          variable:
            jmesPath: to_lower(request.object.spec.[location, region, forProvider.region][?@] | [0] || 'none')
      match:
        any:
          - resources:
              operations: *writes
              kinds: [*googleBucket, *googleDatabase, *googleCache, *awsBucket, *awsDatabase]
      validate:
        failureAction: Enforce
        message: The region is {{ region }}, and must be one of {{ join(', ', settings.regions) }}.
        deny:
          conditions:
            all:
              - {key: "{{ contains(settings.regions, region) }}", operator: Equals, value: false}

    - name: private-google-buckets
      match:
        any:
          - resources: {operations: *writes, kinds: [*googleBucket]}
      validate:
        failureAction: Enforce
        message: A bucket needs publicAccessPrevention set to enforced.
        pattern:
          spec:
            publicAccessPrevention: enforced

    - name: private-google-databases
      match:
        any:
          - resources: {operations: *writes, kinds: [*googleDatabase]}
      validate:
        failureAction: Enforce
        message: A database must turn off its public address, by settings.ipConfiguration.ipv4Enabled.
        pattern:
          spec:
            settings:
              ipConfiguration:
                ipv4Enabled: false

    - name: narrow-google-grants
      context: [*settings]
      match:
        any:
          - resources:
              operations: *writes
              kinds:
                - iam.cnrm.cloud.google.com/*/IAMPolicy
                - iam.cnrm.cloud.google.com/*/IAMPartialPolicy
                - iam.cnrm.cloud.google.com/*/IAMPolicyMember
      validate:
        failureAction: Enforce
        # A policy may keep a broad grant that it has, and gain no other.
        allowExistingViolations: false
        foreach:
          - list: request.object.[spec, spec.bindings][] | [?role]
            preconditions:
              all:
                - key: "{{ contains(request.oldObject.[spec, spec.bindings][] || `[]`, element) }}"
                  operator: Equals
                  value: false
            deny:
              conditions:
                any:
                  - key: "{{ contains(settings.forbiddenRoles, element.role) }}"
                    operator: Equals
                    value: true
                    message: "{{ element.role }} is too broad to grant."
                  - key: >-
                      {{ length(element.[member, members, members[].member][] | [?@ == 'allUsers' || @ == 'allAuthenticatedUsers']) }}
                    operator: GreaterThan
                    value: 0
                    message: "{{ element.role }} may not be granted to the public."

    - name: private-aws-buckets
      match:
        any:
          - resources: {operations: *writes, kinds: [s3.aws.upbound.io/*/BucketACL]}
      validate:
        failureAction: Enforce
        message: A bucket's ACL may not grant to the public.
        deny:
          conditions:
            any:
              - key: >-
                  {{ regex_match('"(public-read|public-read-write|authenticated-read)"|/global/(All|Authenticated)Users',
                  to_string(request.object.spec.[forProvider, initProvider])) }}
                operator: Equals
                value: true

    - name: private-aws-databases
      match:
        any:
          - resources: {operations: *writes, kinds: [*awsDatabase]}
      validate:
        failureAction: Enforce
        message: A database may not be publiclyAccessible.
        pattern:
          spec:
            forProvider:
              =(publiclyAccessible): false
            =(initProvider):
              =(publiclyAccessible): false

    - name: encrypted-aws-databases
      match:
        any:
          - resources: {operations: *writes, kinds: [*awsDatabase]}
      validate:
        failureAction: Enforce
        message: A database needs storageEncrypted.
        pattern:
          spec:
            forProvider:
              storageEncrypted: true

    # Two objects for one bucket fight over it, and deleting either can delete the other's data.
    - name: one-object-for-a-bucket
      match:
        any:
          - resources: {kinds: [*googleBucket, *awsBucket]}
      validate:
        failureAction: Enforce
        unique:
          keys: >-
            request.object.{cloud: kind == 'StorageBucket' && 'Google' || 'AWS',
                            bucket: spec.resourceID || metadata.annotations."crossplane.io/external-name" || metadata.name}
