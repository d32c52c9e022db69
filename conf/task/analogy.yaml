name: analogy
_target_: embedlab.tasks.analogy.Analogy
settings: ${analogy}
dataset: null  # the preset's
