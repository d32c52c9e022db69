name: tfidf
sources: [tfidf]
