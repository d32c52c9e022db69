"""Train, combine and compare word embeddings. Names outside `__all__` are internal."""

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError

__all__ = ["Embedding", "EmbedlabError"]
