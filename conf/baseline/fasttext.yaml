name: fasttext
_target_: embedlab.models.fasttext.FastText
epochs: "${by_effort:${by_preset:{sample: 10, open: 5, paper: 5}}}"
lr: "${by_effort:0.05}"
negatives: "${by_effort:5}"
subsample: "${by_effort:1.0e-4}"  # 0 keeps every word
min_n: 3  # characters in an n-gram
max_n: 6
buckets: "${by_preset:{sample: 100000, open: 500000, paper: 2000000}}"  # rows for the n-grams
