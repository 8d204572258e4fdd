"""Reads the apps and jobs of Terraform configurations."""
