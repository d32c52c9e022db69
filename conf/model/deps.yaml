name: deps
_target_: embedlab.models.deps.Deps
epochs: "${by_preset:{sample: 15, open: 3, paper: 3}}"
lr: 0.025
negatives: 5
context_min_count: ${min_count}
