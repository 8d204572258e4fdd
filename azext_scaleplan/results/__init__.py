"""Declares the JSON that each command returns, and builds it once from typed facts."""
