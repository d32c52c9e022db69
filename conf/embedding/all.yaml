name: all
sources: "${by_effort:[cbow,skipgram,glove,cslm,deps],[cbow,skipgram,glove,cslm,deps,structured,joint]}"
