name: classify
_target_: embedlab.tasks.text.classify.Classify
settings: {pooling: "${pooling}", lexical: "${lexical}"}
dataset: null  # banking77, or clinc150, trec or sst2
train: null  # or your own: CSV, TSV, JSON, Parquet, fastText's lines, or a folder for each class
dev: null  # without these, train is split
test: null
text_column: null  # a name, or a number from 1 or from -1 for the last, or a list of several
label_column: null
missing_labels: null  # labels that mean no label, as in 'task.missing_labels=[NA,-1]'; null: the usual marks
encoding: utf-8
is_corpus: true  # without corpus.path or data=, its training texts are the corpus
