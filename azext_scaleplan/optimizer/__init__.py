"""Finds settings that meet the targets: by a search with the simulator, or else by formulas."""
