"""Reads Bicep templates and .bicepparam files."""
