name: similarity
_target_: embedlab.tasks.similarity.Similarity
dataset: simverb  # any set of word pairs in the catalogue
