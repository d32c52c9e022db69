# 19 million parsed tokens of Wikipedia and public data sets, from data_dir.
name: open
corpus: enwiki-aa
datasets:
  pos: ewt
  chunk: conll2000
  ner: wikigold
  mention: ontogum
  analogy: google
  ws353: ws353
  rw: rw
  men: men
  simlex: simlex
