apiVersion: platform.example.com/v1
kind: Microservice
metadata: {name: plain}
spec: {image: "plain:1", port: 80}
