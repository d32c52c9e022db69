name: glove
_target_: embedlab.models.glove.GloVe
epochs: "${by_effort:${by_preset:{sample: 25, open: 15, paper: 15}}}"
lr: "${by_effort:0.05}"
x_max: "${by_effort:${by_preset:{sample: 10, open: 10, paper: 100}}}"
clip: "${by_effort:null,1.0}"  # the largest error that one cell counts with
init: null  # a vector file, or a pretrained set, to go on from
