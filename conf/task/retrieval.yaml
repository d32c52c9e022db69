name: retrieval
_target_: embedlab.tasks.text.retrieval.Retrieval
settings: {pooling: "${pooling}", lexical: "${lexical}"}
dataset: null  # cranfield, or xquad
path: null  # or your own BEIR folder, or else these three files
documents: null  # an id and a text a row: CSV, TSV or JSON Lines
text_column: null  # of the documents: a name or a number, or a list of several
queries: null
judgements: null  # TREC's: query 0 document grade
stemmer: english  # BM25's: a language of Snowball's, or null
encoding: utf-8
is_corpus: true  # without corpus.path or data=, its documents are the corpus
