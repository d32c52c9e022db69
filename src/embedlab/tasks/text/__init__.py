"""Tasks on whole texts: classification, similarity and retrieval."""
