name: skipgram
_target_: embedlab.models.skipgram.SkipGram
epochs: "${by_effort:${by_preset:{sample: 20, open: 5, paper: 5}}}"
lr: "${by_effort:0.025}"
negatives: "${by_effort:5}"
subsample: "${by_effort:1.0e-4}"  # 0 keeps every word
init: null  # a vector file, or a pretrained set, to go on from
