name: best
sources: [deps, skipgram, glove]
