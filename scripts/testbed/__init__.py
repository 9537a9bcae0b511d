"""A throwaway Kubernetes control plane on loopback, with usher installed. scripts/cluster is its command line."""
