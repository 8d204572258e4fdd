"""Holds one typed function for each command, from its request to its result."""
