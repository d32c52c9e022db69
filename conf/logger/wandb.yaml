name: wandb
_target_: embedlab.experiment.tracking.WandbTracker
mode: null  # offline, online (after `wandb login`) or disabled; null: WANDB_MODE, or else offline
project: null  # null: WANDB_PROJECT, or else embedlab
entity: null
artifacts: false  # true also logs the vectors
