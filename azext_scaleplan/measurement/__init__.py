"""Measures a worker from what Azure recorded of it."""
