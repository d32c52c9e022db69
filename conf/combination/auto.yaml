name: auto
_target_: embedlab.experiment.auto.search.Auto
settings: ${auto}
dim: ${dim}
