name: crf
sources: [crf]
