"""Embeddings that are here to be compared with: counted, or trained by another library."""
