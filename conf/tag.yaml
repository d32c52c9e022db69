defaults:
  - evaluate
  - _self_
  - override task: pos

text:
  path: null  # what to tag: a file, a folder or a glob
  format: auto  # as corpus.format
  field: text
  encoding: utf-8

hydra:
  job:
    name: tag
