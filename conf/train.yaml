defaults:
  - common
  - model: skipgram
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  job:
    name: train
  help:
    header: |-
      Train one embedding.

        embedlab train model=skipgram corpus.path=my.txt export=my.vec
