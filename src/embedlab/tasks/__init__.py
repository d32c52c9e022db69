"""From an embedding to a score."""
