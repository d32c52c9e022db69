name: auto
_target_: embedlab.experiment.auto.Auto
settings: ${auto}
dim: ${dim}
