"""Readers for pose tables, bags and maps."""
