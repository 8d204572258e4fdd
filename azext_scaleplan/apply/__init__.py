"""Turns a change of settings into the az command that makes it."""
