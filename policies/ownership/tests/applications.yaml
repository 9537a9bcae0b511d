apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: default-project, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/products/shop.git"}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: other-cluster, namespace: argocd}
spec:
  project: business
  source: {repoURL: "https://git.example.com/products/shop.git"}
  destination: {server: "https://elsewhere.example", namespace: shop}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: other-layer, namespace: argocd}
spec:
  project: business
  source: {repoURL: "https://git.example.com/products/shop.git"}
  destination: {name: in-cluster, namespace: monitoring}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: no-namespace, namespace: argocd}
spec:
  project: business
  source: {repoURL: "https://git.example.com/products/shop.git"}
  destination: {name: in-cluster}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: infrastructure-project, namespace: argocd}
spec:
  project: infrastructure
  source: {repoURL: "https://git.example.com/products/shop.git"}
  destination: {name: in-cluster, namespace: monitoring}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: look-alike, namespace: argocd}
spec:
  project: business
  source: {repoURL: "https://git.example.com/products-evil/shop.git"}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: climbs-out, namespace: argocd}
spec:
  project: business
  source: {repoURL: "https://git.example.com/products/../evil/shop.git"}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: second-source, namespace: argocd}
spec:
  project: business
  sources: [{repoURL: "https://git.example.com/products/shop.git"}, {repoURL: "https://it's.example/x"}]
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
