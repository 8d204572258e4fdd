"""Reads text, JSON and YAML, and writes the files that are ours."""
