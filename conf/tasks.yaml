# How tasks are scored, and searched on.
tagger:
  model: null  # window, the paper's, or bilstm; null: bilstm for a tagger that is kept, outside effort=classic
  epochs: "${by_effort:${by_preset:{sample: 3, open: 4, paper: 10}}}"
  lr: "${by_effort:${by_preset:{sample: 0.004, open: 0.002, paper: 0.002}}}"
  batch_size: "${by_preset:{sample: 256, open: 512, paper: 512}}"
  seed: ${seed}
  tune: "${by_preset:{sample: false, open: false, paper: true}}"  # try the grids on dev
  lr_grid: [0.0005, 0.001, 0.002, 0.004]
  batch_size_grid: [128, 512]
  fine_tune: false  # train the vectors too. These four are for model=window; the paper has none
  case: false  # a feature for capitals, digits and hyphens
  suffix: false  # features for the last one to four letters
  viterbi: false  # give the best valid sequence of span tags
  save: null  # write the tagger, with its embedding, to this file
  load: null  # for `tag`: use the tagger in this file

classifier:
  save: null  # write the classifier of task=classify to this file
  load: null  # for `classify`: use the classifier in this file

index:
  save: null  # write the search index of task=retrieval to this file
  load: null  # for `search`: use the index in this file

analogy:
  candidates: 300000  # the most frequent words; word2vec's demo takes 30000
  method: add  # 3CosAdd, or mul for 3CosMul

auto:  # the search of combination=auto; effort=thorough takes its tasks too
  tasks: null  # as in 'auto.tasks=[pos,men]'; null: those of task=, or without it all that the data has
  seconds: "${by_preset:{sample: 60, open: 600, paper: 3600}}"
  trials: 200  # it ends at whichever limit comes first
  stand_in: true  # score tagging by a proxy: a small, quick tagger
  seed: ${seed}

lexical: false  # on a text task, score the embedding together with its baseline, tfidf or bm25

hold_out: null  # true: a benchmark without dev data keeps a third as dev; null: true for sts, retrieval and searches
