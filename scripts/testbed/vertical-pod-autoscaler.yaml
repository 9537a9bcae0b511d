# Lets a test cluster store VerticalPodAutoscalers. Nothing there acts on them.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalers.autoscaling.k8s.io
  annotations:
    # The API server demands this of any group under k8s.io.
    api-approved.kubernetes.io: unapproved, a stand-in for tests
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names: {kind: VerticalPodAutoscaler, plural: verticalpodautoscalers, shortNames: [vpa]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.updatePolicy.updateMode}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetRef]
              x-kubernetes-preserve-unknown-fields: true
              properties:
                targetRef:
                  type: object
                  required: [kind, name]
                  properties: {apiVersion: {type: string}, kind: {type: string}, name: {type: string}}
                updatePolicy:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    updateMode: {type: string, enum: ["Off", Initial, Recreate, InPlaceOrRecreate, Auto]}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
