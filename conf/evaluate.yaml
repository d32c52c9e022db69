defaults:
  - common
  - all_models  # each file of model/ and baseline/, under `models`
  - embedding: skipgram
  - combination: concat
  - task: default
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

embedding:
  path: null  # for embedding=file: word2vec text or binary, GloVe, .vec, or a pretrained set's name
  encoding: utf-8
  allow_pickle: false  # true opens gensim's own files, which can run code

combination:
  vocabulary: intersection  # or union, of the sources' words
  centre: false  # these three are done to each source, in this order
  drop_top: 0  # all-but-the-top: how many leading components to remove
  unit_length: false  # of each row
  weights: null  # one for each source, as in 'combination.weights=[1,0.5]'

tagger:
  epochs: "${by_preset:{sample: 3, open: 4, paper: 10}}"
  lr: "${by_preset:{sample: 0.004, open: 0.002, paper: 0.002}}"
  batch_size: "${by_preset:{sample: 256, open: 512, paper: 512}}"
  seed: ${seed}
  tune: "${by_preset:{sample: false, open: false, paper: true}}"  # try the grids on dev
  lr_grid: [0.0005, 0.001, 0.002, 0.004]
  batch_size_grid: [128, 512]
  fine_tune: false  # train the vectors too. The paper's tagger has none of these four
  case: false  # a feature for capitals, digits and hyphens
  suffix: false  # features for the last one to four letters
  viterbi: false  # give the best valid sequence of span tags

analogy:
  candidates: 300000  # the most frequent words; word2vec's demo takes 30000
  method: add  # 3CosAdd, or mul for 3CosMul

auto:  # the search of combination=auto
  tasks: null  # as in 'auto.tasks=[pos,men]'; null: those of task=, or without it all that the data has
  seconds: "${by_preset:{sample: 60, open: 600, paper: 3600}}"
  trials: 200  # it ends at whichever limit comes first
  stand_in: true  # score tagging by a proxy: a small, quick tagger
  seed: ${seed}

hold_out: null  # true: score word benchmarks without the third that searches use; null: if the command searches

floor: true  # in a sweep, also score random vectors, for the table
with_sources: true  # and the embeddings inside a combination, to compare it with

hydra:
  job:
    name: evaluate
