name: sts
_target_: embedlab.tasks.text.sts.STS
settings: {pooling: "${pooling}", lexical: "${lexical}"}
dataset: null  # stsb
path: null  # or your own, with two texts and a rating a row: CSV, TSV or JSON Lines
dev: null  # without it, a third of path
train: null  # only its texts are used, as the corpus
text_columns: null  # two names or numbers, as in 'task.text_columns=[1,2]'
rating_column: null
encoding: utf-8
is_corpus: true  # without corpus.path or data=, the texts of train, or else of half of dev, are the corpus
