apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
  labels: &worker {platform.example.com/microservice: worker}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: *worker}
