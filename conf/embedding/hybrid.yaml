name: hybrid
sources: [contrastive, joint]  # for text tasks, where the two fail on different data
