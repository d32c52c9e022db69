name: chunk
_target_: embedlab.tasks.tagging.task.SpanTagging
settings: ${tagger}
dataset: null  # the preset's
train: null  # or your own: a file, a folder or a glob
dev: null  # without these, train is split
test: null
format: auto  # or columns, conllu, jsonl, trees, slashed, conll2012
word_column: null  # a number from 1, from -1 for the last, or a name
tag_column: null
encoding: utf-8
is_corpus: ${trains_on_tags:}  # without corpus.path or data=, the training sentences of task.train are the corpus
