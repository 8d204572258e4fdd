"""The rules by which KEDA and Kubernetes change the replica count."""
