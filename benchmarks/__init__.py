"""Measurements. Each module runs with python -m, and prints Markdown."""
