apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: private-cluster-endpoints
  annotations:
    policies.kyverno.io/title: No cluster endpoint open to the world
    policies.kyverno.io/category: Terraform
    policies.kyverno.io/severity: high
    policies.kyverno.io/description: >-
      An EKS, GKE or AKS cluster that the plan creates or changes must have a private endpoint, or a
      list of the networks that may reach it. A network wider than a /8 counts as the world, and so
      does a list that is not known until apply.
spec:
  evaluation:
    mode: JSON
  variables:
    - name: changes
      expression: >-
        object.?resource_changes.orValue([]).filter(r,
          r.mode == 'managed' && r.change.actions.exists(a, a in ['create', 'update']))
    # Each cluster as {address, private, networks}. A plan has null for what is not set.
    - name: eks
      expression: >-
        variables.changes.filter(r, r.type == 'aws_eks_cluster').map(r, {
          'address': r.address,
          'private': r.change.after.?vpc_config[?0].?endpoint_public_access.orValue(true) == false,
          'networks': r.change.after.?vpc_config[?0].?public_access_cidrs.orValue(null)})
    - name: gke
      expression: >-
        variables.changes.filter(r, r.type == 'google_container_cluster').map(r,
          cel.bind(listed, r.change.after.?master_authorized_networks_config[?0], {
            'address': r.address,
            'private':
              r.change.after.?private_cluster_config[?0].?enable_private_endpoint.orValue(false) == true ||
              r.change.after.?control_plane_endpoints_config[?0].?ip_endpoints_config[?0].?enabled.orValue(true) == false ||
              listed.?cidr_blocks.orValue(null) == [],
            'networks': listed.?cidr_blocks.orValue([]).map(b, b.?cidr_block.orValue(null))}))
    - name: aks
      expression: >-
        variables.changes.filter(r, r.type == 'azurerm_kubernetes_cluster').map(r, {
          'address': r.address,
          'private': r.change.after.?private_cluster_enabled.orValue(false) == true,
          'networks': r.change.after.?api_server_access_profile[?0].?authorized_ip_ranges
            .or(r.change.after.?api_server_authorized_ip_ranges).orValue(null)})
    - name: open
      expression: >-
        (variables.eks + variables.gke + variables.aks).filter(c, !c.private && (
          c.networks in [null, []] ||
          c.networks.exists(n, n == null || !(isIP(n) || isCIDR(n) && cidr(n).prefixLength() >= 8))
        )).map(c, c.address)
  validations:
    - expression: has(object.planned_values)
      message: "This is not a Terraform plan. Give what `terraform show -json PLAN` prints."
    - expression: size(variables.open) == 0
      messageExpression: >-
        'The API endpoint of ' + variables.open.join(', ') +
        ' would be open to the world. Make it private, or list the networks that may reach it.'
