apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: air-gap-rbac
  annotations:
    policies.kyverno.io/title: No wildcard roles and no new cluster administrators
    policies.kyverno.io/category: Access control
spec:
  background: false
  rules:
    - name: no-wildcard-roles
      match:
        any:
          - resources:
              kinds: [rbac.authorization.k8s.io/v1/Role, rbac.authorization.k8s.io/v1/ClusterRole]
              operations: [CREATE, UPDATE]
      # It restores the built-in roles and bindings whenever it starts.
      exclude: &apiServer
        any:
          - subjects: [{kind: User, name: "system:apiserver"}]
      validate:
        failureAction: Enforce
        # A role may keep the wildcards that it has, and gain no others.
        allowExistingViolations: false
        message: A role must name its API groups, resources, verbs and URLs, with no "*".
        foreach:
          - list: request.object.rules || `[]`
            deny:
              conditions:
                all:
                  - key: "{{ length(element.[apiGroups, resources, verbs, nonResourceURLs][] | [?contains(@, '*')]) }}"
                    operator: GreaterThan
                    value: 0
                  - key: "{{ contains(request.oldObject.rules || `[]`, element) }}"
                    operator: Equals
                    value: false

    - name: no-new-cluster-admins
      match:
        any:
          - resources:
              kinds: [rbac.authorization.k8s.io/v1/RoleBinding, rbac.authorization.k8s.io/v1/ClusterRoleBinding]
              operations: [CREATE, UPDATE]
      exclude: *apiServer
      preconditions:
        all:
          - key: "{{ request.object.roleRef.kind == 'ClusterRole' && request.object.roleRef.name == 'cluster-admin' }}"
            operator: Equals
            value: true
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        message: "{{ element.kind }} {{ element.name }} may not be given cluster-admin."
        foreach:
          - list: request.object.subjects || `[]`
            deny:
              conditions:
                all:
                  - key: "{{ contains(request.oldObject.subjects || `[]`, element) }}"
                    operator: Equals
                    value: false
