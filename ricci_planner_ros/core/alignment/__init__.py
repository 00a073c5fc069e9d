"""Finds the rigid motion between two records of one place, or refuses to."""
