name: cbow
_target_: embedlab.models.cbow.CBOW
epochs: "${by_preset:{sample: 20, open: 5, paper: 5}}"
lr: 0.05
negatives: 5
subsample: 1.0e-4  # 0 keeps every word
