name: all_raw
sources: [cbow, skipgram, glove, cslm, structured, joint]  # those that need no parse
