"""Bytes to plain objects and back."""
