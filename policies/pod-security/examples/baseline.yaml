# Asks for nothing and gives up nothing, so it meets only the baseline.
apiVersion: v1
kind: Pod
metadata:
  name: baseline
spec:
  containers:
    - name: web
      image: registry.example/web:1.4
