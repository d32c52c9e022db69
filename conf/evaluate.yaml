defaults:
  - common
  - all_models  # each file of model/ and baseline/, under `models`
  - combination: concat  # first, since a row's name, such as embedding=simple-pca, chooses it too
  - embedding: skipgram
  - task: default
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

embedding:
  path: null  # for embedding=file: word2vec text or binary, GloVe, .vec, a model2vec model, or a pretrained set
  encoding: utf-8
  allow_pickle: false  # true opens gensim's own files, which can run code

combination:
  vocabulary: intersection  # or union, of the sources' words
  centre: false  # these three are done to each source, in this order
  drop_top: 0  # all-but-the-top: how many leading components to remove
  unit_length: false  # of each row
  weights: null  # one for each source, as in 'combination.weights=[1,0.5]'
  tune_on: ner  # the task whose dev data chooses from the grids of a combination with tune=true

also: null  # for `study`: more rows, as in 'also=[a.vec,svd]'
floor: true  # also score random vectors (under effort=classic, only in a sweep), and in a sweep a text task's baseline and any teacher
with_sources: true  # in a sweep, also score the embeddings inside a combination, to compare it with

hydra:
  job:
    name: evaluate
