# Gives each Deployment a VerticalPodAutoscaler of the same name, which only recommends. To have it
# resize the Pods as well, label the Deployment:
#
#   kubectl label deployment NAME usher/vpa-mode=auto
#
# The autoscaler comes back if it is deleted or edited, and goes with its Deployment. The cluster
# needs the VerticalPodAutoscaler CRD.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: generate-vpa
  annotations:
    policies.kyverno.io/title: A VerticalPodAutoscaler for each Deployment
    policies.kyverno.io/category: Resources
spec:
  rules:
    - name: vpa-for-deployment
      match:
        any:
          - resources:
              kinds: [apps/v1/Deployment]
      context:
        - name: updateMode
          variable:
            jmesPath: >-
              to_lower(request.object.metadata.labels."usher/vpa-mode" || 'recommend') == 'auto'
              && 'Auto' || 'Off'
        # With an owner, Kubernetes removes the autoscaler even while usher is down. A Deployment in
        # a file has no uid yet, and cannot be one.
        - name: owners
          variable:
            jmesPath: >-
              [request.object.metadata] | [?uid].{apiVersion: 'apps/v1', kind: 'Deployment', name: name, uid: uid}
      generate:
        synchronize: true
        generateExisting: true
        apiVersion: autoscaling.k8s.io/v1
        kind: VerticalPodAutoscaler
        name: "{{ request.object.metadata.name }}"
        namespace: "{{ request.object.metadata.namespace }}"
        data:
          metadata:
            ownerReferences: "{{ owners }}"
          spec:
            targetRef:
              apiVersion: apps/v1
              kind: Deployment
              name: "{{ request.object.metadata.name }}"
            updatePolicy:
              updateMode: "{{ updateMode }}"
