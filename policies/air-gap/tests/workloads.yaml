apiVersion: v1
kind: Pod
metadata: {name: spellings}
spec:
  containers:
    - {name: bare, image: "nginx"}
    - {name: hub, image: "docker.io/nginx:1"}
    - {name: index, image: "index.docker.io/shop/web:1"}
    - {name: port, image: "registry.example:5000/web:1"}
    - {name: local, image: "localhost/web:1"}
    - {name: look-alike, image: "registry.internal.example.evil.example/web:1"}
  volumes:
    - {name: scratch, emptyDir: {}}
    - {name: model, image: {reference: "quay.io/shop/model:1"}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 0 0 * * *
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{name: job, image: "shop/report:2"}]
---
apiVersion: v1
kind: Pod
metadata: {name: already-private}
spec:
  containers: [{name: web, image: "registry.internal.example/shop/web:1"}]
