defaults:
  - evaluate
  - _self_
  - override task: retrieval
  - override embedding: contrastive

queries: null
count: 10
lexical: true

hydra:
  job:
    name: search
