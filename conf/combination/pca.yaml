name: pca
_target_: embedlab.combine.pca.PCA
dim: ${dim}
standardise: true  # false takes no z-scores
