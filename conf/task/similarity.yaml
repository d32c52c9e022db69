name: similarity
_target_: embedlab.tasks.similarity.Similarity
dataset: null  # any set of word pairs in the catalogue, such as simverb or mturk771
path: null  # or your own file, with two words and a rating a line
rating_column: null  # a number from 1, from -1 for the last, or a name
encoding: utf-8
