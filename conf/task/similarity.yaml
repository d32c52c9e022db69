name: similarity
_target_: embedlab.tasks.similarity.Similarity
dataset: null  # any set of word pairs in the catalogue, such as simverb or mturk771
