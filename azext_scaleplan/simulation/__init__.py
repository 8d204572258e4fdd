"""The work that replicas do."""
