name: men
_target_: embedlab.tasks.similarity.Similarity
dataset: null  # the preset's
