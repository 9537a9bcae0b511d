apiVersion: v2
name: usher
description: A policy admission webhook engine that runs Kyverno policies unchanged
type: application
version: 0.1.0
appVersion: 0.1.0
# The FlowSchema is flowcontrol.apiserver.k8s.io/v1.
kubeVersion: ">=1.29.0-0"
