"""The store: corpora, vectors and scores on disk, each under a hash of everything that shapes it."""
