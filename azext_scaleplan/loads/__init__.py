"""Reads arrivals, readings and prices from files."""
