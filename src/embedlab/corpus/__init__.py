"""Text as numbers: the vocabulary, token ids, and what the models count in them."""
