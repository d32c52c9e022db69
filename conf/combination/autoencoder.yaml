name: autoencoder
_target_: embedlab.combine.autoencoder.Autoencoder
dim: ${dim}
epochs: 20
lr: 0.002
batch_size: 256
seed: ${seed}
noise: 0.0  # denoising: the share of the inputs that are hidden in training
tune: "${by_preset:{sample: false, open: false, paper: true}}"  # try the grids on the dev data of combination.tune_on
dataset: null  # the data set for that; the preset's
lr_grid: [0.0005, 0.002, 0.008]
epochs_grid: [5, 20]
