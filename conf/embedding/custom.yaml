name: custom
sources: []  # models or random, as in 'embedding.sources=[glove,cslm]'
