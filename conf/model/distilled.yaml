name: distilled
_target_: embedlab.models.distilled.Distilled
sentences: 100000  # of the corpus, that the teacher encodes; nearly all the time goes there
epochs: "${by_effort:4}"
lr: 0.006
batch_size: 256
prior: "${by_effort:0.4}"  # how strongly a word keeps to the teacher's vector for it alone
