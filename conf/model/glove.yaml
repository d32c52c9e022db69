name: glove
_target_: embedlab.models.glove.GloVe
epochs: "${by_preset:{sample: 25, open: 15, paper: 15}}"
lr: 0.05
x_max: "${by_preset:{sample: 10, open: 10, paper: 100}}"
