"""Embeddings as files for production: ours, and those that other libraries load."""
