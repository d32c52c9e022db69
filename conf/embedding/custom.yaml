name: custom
sources: []  # models, random, vector files or pretrained sets, as in 'embedding.sources=[glove,my.vec]'
