apiVersion: v1
kind: Service
metadata:
  name: checkout
  labels: &checkout {platform.example.com/microservice: checkout}
spec:
  selector: *checkout
  ports: [{name: http, port: 8080, targetPort: http, protocol: TCP}]
