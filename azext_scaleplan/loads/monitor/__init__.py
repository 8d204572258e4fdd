"""Reads the metrics of Azure Monitor, and the saved loads that hold them."""
