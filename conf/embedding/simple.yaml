name: simple
sources: [cbow, skipgram, glove]
