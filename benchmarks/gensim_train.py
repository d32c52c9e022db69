"""gensim from a text file to a vector file, in its own process. Prints the seconds of its training loop."""

import json
import sys
import time

from gensim.models import FastText, Word2Vec

if __name__ == "__main__":
    text, output, settings = sys.argv[1:]
    model = (FastText if "bucket" in settings else Word2Vec)(**json.loads(settings))
    model.build_vocab(corpus_file=text)
    began = time.perf_counter()
    model.train(corpus_file=text, total_words=model.corpus_total_words, epochs=model.epochs)
    print(time.perf_counter() - began)
    model.wv.save_word2vec_format(output, binary=True)
