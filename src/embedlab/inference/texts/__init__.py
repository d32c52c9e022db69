"""What is used on whole texts: a classifier and a search index, with their lexical features."""
