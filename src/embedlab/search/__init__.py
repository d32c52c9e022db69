"""Choosing settings, and combinations, on dev data."""
