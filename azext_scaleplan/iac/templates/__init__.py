"""Evaluates ARM templates, as far as that can be done without deploying them."""
