"""From several embeddings to one."""
