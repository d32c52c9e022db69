name: best_raw
sources: [structured, skipgram, glove]  # Best, for a corpus without a parse
