"""Writing an embedding or a tagger for use elsewhere: one writer for each format, and the model card."""
