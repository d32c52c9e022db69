defaults:
  - evaluate
  - _self_
  - override task: classify
  - override embedding: tfidf

text:
  path: null  # what to classify: a table, JSON Lines or a text a line; a file, a folder or a glob
  format: auto  # or csv, jsonl, or text for lines
  field: null  # the name or number of the text's column, or a list of several; null: as in training
  encoding: utf-8

hydra:
  job:
    name: classify
