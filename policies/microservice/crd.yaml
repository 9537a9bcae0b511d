apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: microservices.platform.example.com
spec:
  group: platform.example.com
  scope: Namespaced
  names: {kind: Microservice, plural: microservices, singular: microservice, shortNames: [ms]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Image, type: string, jsonPath: .spec.image}
        - {name: Host, type: string, jsonPath: .spec.ingress.host}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A container to run, which usher expands to a Deployment and what goes with it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [image]
              properties:
                image:
                  description: With a digest, or a tag other than latest.
                  type: string
                replicas:
                  description: Leave it out to let an autoscaler decide.
                  type: integer
                  minimum: 0
                port:
                  description: The port on which the container serves HTTP.
                  type: integer
                  minimum: 1
                  maximum: 65535
                env: &env
                  description: Environment variables, written as in a Pod.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    not: {required: [value, valueFrom]}
                    properties:
                      name: {type: string, pattern: '^[-._a-zA-Z][-._a-zA-Z0-9]*$'}
                      value: {type: string}
                      valueFrom:
                        type: object
                        minProperties: 1
                        maxProperties: 1
                        properties:
                          secretKeyRef: &reference
                            type: object
                            required: [name, key]
                            properties: {name: {type: string}, key: {type: string}}
                          configMapKeyRef: *reference
                metricsPath:
                  description: Where Prometheus scrapes the port. Its own default is /metrics.
                  type: string
                  pattern: ^/
                ingress:
                  description: A route to the port from outside the cluster.
                  type: object
                  required: [host]
                  properties:
                    host:
                      type: string
                      maxLength: 253
                      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'
                    path: {type: string, pattern: ^/, description: A prefix. By default every path.}
                sidecar:
                  description: A second container in each Pod.
                  type: object
                  required: [image]
                  properties:
                    image: {type: string}
                    args: {type: array, items: {type: string}}
                    env: *env
