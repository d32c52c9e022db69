name: distilled
_target_: embedlab.models.distilled.Distilled
sentences: 100000  # of the corpus, that the teacher encodes; nearly all the time goes there
epochs: "${by_effort:3}"
lr: 0.01
batch_size: 256
prior: 0.05  # how strongly a word keeps to the teacher's vector for it alone
