name: blend
_target_: embedlab.combine.blend.Blend
dim: ${dim}
geometry: null  # each source's say in the cosines, where combination.weights choose the directions; null: the same
power: 1.0  # of each direction's length; below 1 evens them out
taper: 0.0  # rows shrink by this power of their rank, which a tagger notices and a cosine does not
