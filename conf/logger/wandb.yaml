name: wandb
_target_: embedlab.experiment.tracking.WandbTracker
mode: offline  # or online, after `wandb login`
project: embedlab
entity: null
artifacts: false  # true also logs the vectors
