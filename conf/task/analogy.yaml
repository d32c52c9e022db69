name: analogy
_target_: embedlab.tasks.analogy.Analogy
settings: ${analogy}
dataset: null  # the preset's
path: null  # or your own file, with four words a line
encoding: utf-8
