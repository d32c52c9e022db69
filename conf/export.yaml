defaults:
  - evaluate
  - _self_

hydra:
  job:
    name: export
