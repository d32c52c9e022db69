name: cslm
_target_: embedlab.models.cslm.CSLM
epochs: "${by_effort:${by_preset:{sample: 2, open: 1, paper: 1}}}"
lr: "${by_effort:${by_preset:{sample: 0.005, open: 0.003, paper: 0.001}}}"
batch_size: "${by_preset:{sample: 512, open: 1024, paper: 1024}}"
hidden: "${by_preset:{sample: 128, open: 256, paper: 1024}}"  # units in each of the two layers
shortlist: "${by_preset:{sample: 4096, open: 16384, paper: 16384}}"
softmax: "${by_preset:{sample: sampled, open: sampled, paper: full}}"
samples: "${by_preset:{sample: 256, open: 512, paper: 1024}}"  # words in a sampled softmax
held_out: 100000  # tokens kept for the perplexity, and at most a twentieth of the corpus
init: null  # a vector file, or a pretrained set, to go on from
