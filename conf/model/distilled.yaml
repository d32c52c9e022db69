name: distilled
_target_: embedlab.models.distilled.Distilled
sentences: "${by_effort:100000}"  # of the corpus, that the teacher encodes; nearly all the time goes there
longest: "${by_effort:40}"  # tokens: a longer sentence is cut into parts, which each count as one
candidates: "${by_effort:1}"  # of so many sentences, the teacher gets the one with the newest words
epochs: "${by_effort:4}"
lr: 0.006
batch_size: 256
prior: "${by_effort:0.4}"  # how strongly a word keeps to the teacher's vector for it alone
