name: pca
_target_: embedlab.combine.pca.PCA
dim: ${dim}
