# Text from gensim's wheel with model-labelled tags. Needs nothing but the install.
name: sample
corpus: sample
datasets:
  pos: sample
  chunk: sample
  ner: sample
  mention: sample
  analogy: google
  ws353: ws353
  simlex: simlex
