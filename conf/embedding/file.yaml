name: file
path: null  # word2vec text or binary, GloVe, fastText .vec, or an export of ours; compressed or not
encoding: utf-8
