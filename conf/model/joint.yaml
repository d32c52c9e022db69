name: joint
_target_: embedlab.models.joint.Joint
epochs: "${by_effort:${by_preset:{sample: 15, open: 8, paper: 5}}}"
lr: "${by_effort:0.025}"
negatives: "${by_effort:10}"  # for a whole window
subsample: "${by_effort:1.0e-4}"  # of windows; the other contexts take seven times this
positions: 2  # on either side
position_weight: "${by_effort:1.0}"  # against the window's 1
dependency_weight: 0.5  # counts where the corpus has a parse
context_weight: "${by_effort:0.0}"  # of a word's vector as a context, which is added to the finished one
min_n: "${by_effort:3}"  # characters in an n-gram
max_n: "${by_effort:5}"
ngram_min_count: "${by_effort:3}"  # words that must have an n-gram
ngram_share: "${by_effort:0.7}"  # of a rare word's step, which its n-grams take; a frequent word's take 0.5
init: null  # a vector file, or a pretrained set, to go on from
