"""Turns proposals into a unified diff against the files that define the apps.

Each language is parsed into one kind of tree. Tracing a setting through it gives every place that
may set the value, and reading the patched text back decides which of them does.
"""
