name: contrastive
_target_: embedlab.models.contrastive.Contrastive
epochs: "${by_effort:25}"
lr: 0.005
temperature: "${by_effort:0.14}"  # by which cosines are divided; a lower one attends more to rare words
batch_size: 512  # documents, among which a query must find its own
