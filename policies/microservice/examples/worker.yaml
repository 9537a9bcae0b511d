# The least that a Microservice needs.
apiVersion: platform.example.com/v1
kind: Microservice
metadata:
  name: worker
spec:
  image: registry.example/worker:2.0
