apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  initContainers:
    - name: wait
      image: registry.internal.example/docker.io/library/busybox:1.36
    - name: migrate
      image: registry.internal.example/ghcr.io/shop/migrate@sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945
  containers:
    - name: web
      image: registry.internal.example/quay.io/shop/web:1.4@sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
    - name: cache
      image: registry.internal.example/docker.io/valkey/valkey:8
---
apiVersion: v1
kind: Pod
metadata: {name: spellings}
spec:
  containers:
    - {name: bare, image: "registry.internal.example/docker.io/library/nginx"}
    - {name: hub, image: "registry.internal.example/docker.io/library/nginx:1"}
    - {name: index, image: "registry.internal.example/docker.io/shop/web:1"}
    - {name: port, image: "registry.internal.example/registry.example-5000/web:1"}
    - {name: local, image: "registry.internal.example/localhost/web:1"}
    - {name: look-alike, image: "registry.internal.example/registry.internal.example.evil.example/web:1"}
  volumes:
    - {name: scratch, emptyDir: {}}
    - {name: model, image: {reference: "registry.internal.example/quay.io/shop/model:1"}}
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
          containers: [{name: job, image: "registry.internal.example/docker.io/shop/report:2"}]
