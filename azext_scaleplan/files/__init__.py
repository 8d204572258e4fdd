"""Reads from files."""
