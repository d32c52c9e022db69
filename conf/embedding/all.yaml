name: all
sources: [cbow, skipgram, glove, cslm, deps]
