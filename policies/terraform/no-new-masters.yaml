apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: no-new-system-masters
  annotations:
    policies.kyverno.io/title: No new mapping to system:masters
    policies.kyverno.io/category: Terraform
    policies.kyverno.io/severity: critical
    policies.kyverno.io/description: >-
      The group system:masters bypasses RBAC, so its rights cannot be narrowed or taken back there.
      The plan may not put an identity in it, by the aws-auth ConfigMap or by an EKS access entry.
      Mappings that exist already may stay.
spec:
  evaluation:
    mode: JSON
  variables:
    - name: changes
      expression: >-
        object.?resource_changes.orValue([]).filter(r,
          r.mode == 'managed' && r.change.actions.exists(a, a in ['create', 'update']))
    - name: awsAuth
      expression: >-
        variables.changes.filter(r,
          r.type.startsWith('kubernetes_config_map') && r.change.after.?metadata[?0].?name.orValue('') == 'aws-auth' ||
          r.type == 'kubernetes_manifest' && r.change.after.?manifest.?metadata.?name.orValue('') == 'aws-auth')
    # Each change as {address, masters}: the identities in the group before it, and after it.
    - name: byConfigMap
      expression: >-
        variables.awsAuth.map(r, {
          'address': r.address,
          'masters': [r.change.before, r.change.after].map(state,
            ['mapRoles', 'mapUsers']
              .map(key, state.?manifest.orValue(state).?data[?key].orValue(null))
              .map(text, text != null, yaml.parse(text)).filter(entries, entries != null).flatten()
              .filter(e, e.?groups.orValue(null) != null && 'system:masters' in e.groups)
              .map(e, e.?rolearn.or(e.?userarn).orValue('an unnamed identity')))})
    - name: byAccessEntry
      expression: >-
        variables.changes.filter(r, r.type == 'aws_eks_access_entry').map(r, {
          'address': r.address,
          'masters': [r.change.before, r.change.after].map(state,
            state.?kubernetes_groups.orValue(null) != null && 'system:masters' in state.kubernetes_groups
              ? [state.?principal_arn.orValue('an unnamed identity')] : [])})
    - name: added
      expression: >-
        (variables.byConfigMap + variables.byAccessEntry).map(c,
          c.masters[1].map(who, !(who in c.masters[0]), who + ' (' + c.address + ')')).flatten()
    - name: unknown
      expression: >-
        variables.awsAuth.filter(r, cel.bind(later, r.change.?after_unknown.?manifest.or(r.change.?after_unknown).?data,
          [later, later.?mapRoles, later.?mapUsers].exists(part, part.orValue(false) == true))).map(r, r.address)
  validations:
    - expression: has(object.planned_values)
      message: "This is not a Terraform plan. Give what `terraform show -json PLAN` prints."
    - expression: size(variables.added) == 0
      messageExpression: >-
        'The plan maps ' + variables.added.join(', ') +
        ' to system:masters. Map it to a group of its own, and bind that group to a role.'
    - expression: size(variables.unknown) == 0
      messageExpression: >-
        'The mappings in ' + variables.unknown.join(', ') +
        ' are not known until apply. Create the roles that they name first, then plan again.'
