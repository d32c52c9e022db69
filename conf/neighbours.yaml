defaults:
  - evaluate
  - _self_

words: null
count: 10
unknown: subwords
