name: structured
_target_: embedlab.models.structured.Structured
epochs: "${by_effort:${by_preset:{sample: 15, open: 4, paper: 4}}}"
lr: "${by_effort:0.025}"
negatives: "${by_effort:5}"  # for each position
subsample: "${by_effort:1.0e-3}"  # of the words that predict; 0 keeps every word
positions: 2  # on either side
init: null  # a vector file, or a pretrained set, to go on from
