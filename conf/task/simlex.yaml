name: simlex
_target_: embedlab.tasks.similarity.Similarity
dataset: null  # the preset's
