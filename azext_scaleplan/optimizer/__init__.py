"""Searches, with the simulator, for the cheapest settings that meet the targets."""
