"""Going on from pretrained vectors: `model.init`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.inference.unseen import Deferred
from embedlab.models.ngram_fitting import fitted_ngrams
from embedlab.system.runtime import Runtime

_FEWEST = 10  # words from which the drift is estimated in full: the mean gain of fewer is mostly their own


def go_on(model: Any, start: Embedding, title: str, runtime: Runtime) -> Embedding:
    """Train the model from the `start` vectors, and return the pretrained words and then the new ones.

    The rows train at the model's `starting_length`, whatever the file's scale, and come back at the file's.
    """
    words = model.corpus.words
    if start.dim != model.dim:
        raise EmbedlabError(f"init has {start.dim} dimensions and dim is {model.dim}: set dim={start.dim}.")
    rows = start.rows(words)
    rows = np.where(rows >= 0, rows, start.rows(words, fold=True))
    known = np.flatnonzero(rows >= 0)
    given = start.vectors[rows[known]]
    if not given.any():
        raise EmbedlabError(
            f"init has no vector for any word of the corpus: it has words like {list(start.words[:3])}, "
            f"and the corpus {words[:3]}."
        )
    scale = np.float32(np.sqrt(np.square(given, dtype=np.float64).sum(axis=1).mean()) / model.starting_length)
    # A small corpus says little of a new word, so it starts where its spelling puts it.
    unseen = start.unseen or Deferred(partial(fitted_ngrams, start.words, start.vectors))
    guesses, guessed = replace(start, unseen=unseen).lookup(words, rows)
    model.start_from(np.flatnonzero(guessed).astype(np.int32), guesses[guessed] / scale)
    trained: Embedding = model.learn(title, runtime)

    began = dict(zip(words, rows.tolist(), strict=True))
    origins = np.array([began[word] for word in trained.words])
    # The drift that all trained words share would part them from those that the corpus lacks, so it goes.
    gains = scale * trained.vectors[origins >= 0] - start.vectors[origins[origins >= 0]]
    drift = gains.sum(axis=0) / max(len(gains), _FEWEST)
    trained = trained.mapped([("multiply", scale), ("add", -drift)])

    # Where the corpus is in lower case, "Paris" moves as "paris" has.
    lowercase = all(word == word.lower() for word in words)
    owners = trained.rows(map(str.lower, start.words) if lowercase else start.words)
    moved = np.flatnonzero((owners >= 0) & (origins[owners] >= 0))
    new = np.flatnonzero(start.rows(trained.words) < 0)
    vectors = np.vstack([start.vectors, trained.vectors[new]])
    vectors[moved] += trained.vectors[owners[moved]] - start.vectors[origins[owners[moved]]]
    metadata = {**trained.provenance, "pretrained_words": len(known), "new_words": len(words) - len(known)}
    every = [*start.words, *(trained.words[row] for row in new.tolist())]
    return Embedding(every, vectors, metadata, trained.unseen)
