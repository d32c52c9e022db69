"""Sentences with a tag for each word, from column files, CoNLL-U, the Penn Treebank and CoNLL-2012."""
