name: svd
_target_: embedlab.models.svd.SVD
smoothing: 0.75  # contexts count by their frequency to this power
power: 0.5  # of the singular values
