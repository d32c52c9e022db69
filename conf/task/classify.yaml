name: classify
_target_: embedlab.tasks.text.classify.Classify
settings: {pooling: "${pooling}", lexical: "${lexical}"}
dataset: null  # banking77, or clinc150, trec or sst2
train: null  # or your own: CSV, TSV or JSON Lines
dev: null  # without these, train is split
test: null
text_column: null  # a name, or a number from 1 or from -1 for the last
label_column: null
encoding: utf-8
is_corpus: true  # without corpus.path or data=, its training texts are the corpus
