name: deps
_target_: embedlab.models.deps.Deps
epochs: "${by_effort:${by_preset:{sample: 15, open: 3, paper: 3}}}"
lr: "${by_effort:0.025}"
negatives: "${by_effort:5}"
context_min_count: ${min_count}
init: null  # a vector file, or a pretrained set, to go on from
