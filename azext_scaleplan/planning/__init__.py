"""Explain, what-if and propose, and how to apply a change."""
