name: auto
_target_: embedlab.search.auto.Auto
settings: ${auto}
dim: ${dim}
