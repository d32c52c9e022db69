# The paper's data, from your licensed copies in data_dir.
name: paper
corpus: gigaword
datasets:
  pos: wsj
  chunk: conll2000
  ner: conll2003
  mention: ontonotes
  analogy: google
  ws353: ws353
  rw: rw
  men: men
