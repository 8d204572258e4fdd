"""Reads definitions from infrastructure code, and writes changes for it."""
