# One Slurm job for each job of a sweep. Any setting of Hydra's submitit_slurm can be added, such as partition.
defaults:
  - submitit_slurm

name: embedlab
cpus_per_task: 8
mem_gb: 16
timeout_min: 240
signal_delay_s: 120  # before the time is up, a job saves its place and is requeued
max_num_timeout: 20
array_parallelism: 16  # jobs at once
additional_parameters:
  requeue: true  # also after pre-emption, or the loss of a node
