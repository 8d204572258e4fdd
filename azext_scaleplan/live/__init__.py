"""Reads from Azure Resource Manager."""
