name: glove
_target_: embedlab.models.glove.GloVe
epochs: "${sized:{sample: 25, open: 15, paper: 15}}"
lr: 0.05
x_max: "${sized:{sample: 10, open: 10, paper: 100}}"
