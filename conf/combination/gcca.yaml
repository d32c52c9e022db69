name: gcca
_target_: embedlab.combine.gcca.GCCA
dim: ${dim}
ridge: 0.1  # the share of a source's mean variance that is added to each before whitening
