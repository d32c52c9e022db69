# The sample, where the user has chosen no data. Its labels do not suit the user's own corpus or vectors, which
# get the word benchmarks alone.
defaults:
  - sample
  - _self_

user_datasets:
  analogy: google
  ws353: ws353
  rw: rw
  men: men
  simlex: simlex
