name: bm25
sources: [bm25]
