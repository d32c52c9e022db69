name: random
sources: [random]
