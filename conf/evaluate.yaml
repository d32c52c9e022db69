defaults:
  - common
  - all_models  # each file of model/, under `models`
  - embedding: skipgram
  - combination: concat
  - task: ws353
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

embedding:
  path: null  # for embedding=file: word2vec text or binary, GloVe, .vec, or a pretrained set's name
  encoding: utf-8
  allow_pickle: false  # true opens gensim's own files, which can run code

combination:
  vocabulary: intersection  # or union, of the sources' words

tagger:
  epochs: "${sized:{sample: 3, open: 4, paper: 10}}"
  lr: "${sized:{sample: 0.004, open: 0.002, paper: 0.002}}"
  batch_size: "${sized:{sample: 256, open: 512, paper: 512}}"
  seed: ${seed}
  tune: "${sized:{sample: false, open: false, paper: true}}"  # try the grids on dev
  lr_grid: [0.0005, 0.001, 0.002, 0.004]
  batch_size_grid: [128, 512]

analogy:
  candidates: 300000  # the most frequent words; word2vec's demo takes 30000

floor: true  # in a sweep, also score random vectors, for the table
with_sources: true  # and the embeddings inside a combination, to compare it with

hydra:
  job:
    name: evaluate
