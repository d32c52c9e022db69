"""Tagging new text with a trained tagger."""
