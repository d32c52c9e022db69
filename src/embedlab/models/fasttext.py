"""fastText's skip-gram (Bojanowski, Grave, Joulin and Mikolov, 2017), trained by gensim on our token ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedlab.component import Component
from embedlab.corpus.tokens import END, UNKNOWN, Corpus
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.inference.subwords import Subwords
from embedlab.models.declared import NEGATIVES, SUBSAMPLE
from embedlab.settings import COUNT, POSITIVE
from embedlab.system import progress
from embedlab.system.runtime import Runtime

_LONGEST_SENTENCE = 10_000  # gensim would drop the rest


@dataclass(frozen=True)
class FastText(Component):
    """The baseline `fasttext`."""

    store_id = "embedlab.baselines.fasttext.FastText"
    rules: ClassVar = {
        "buckets": COUNT,
        "epochs": COUNT,
        "max_n": COUNT,
        "min_n": COUNT,
        "lr": POSITIVE,
        "negatives": NEGATIVES,
        "subsample": SUBSAMPLE,
    }
    standard: ClassVar = {
        "epochs": (40, 15, 5, 5),
        "lr": 0.05,
        "negatives": 5,
        "subsample": (1e-3, 1e-4, 1e-4, 1e-4),
    }
    shared: ClassVar[tuple[str, ...]] = ("dim", "window", "seed")

    corpus: Corpus
    dim: int
    window: int
    seed: int
    epochs: int
    lr: float
    negatives: int
    subsample: float
    min_n: int
    max_n: int
    buckets: int

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        from gensim.models import FastText as GensimFastText

        if self.min_n > self.max_n:
            raise EmbedlabError(f"{title}'s min_n={self.min_n} is above its max_n={self.max_n}.")
        words = self.corpus.words
        model = GensimFastText(
            sg=1,
            vector_size=self.dim,
            window=self.window,
            min_count=1,
            seed=self.seed,
            alpha=self.lr,
            negative=self.negatives,
            sample=self.subsample,
            min_n=self.min_n,
            max_n=self.max_n,
            bucket=self.buckets,
            workers=1 if runtime.repeatable else runtime.threads,
        )
        model.build_vocab_from_freq(dict(zip(words, self.corpus.counts.tolist(), strict=True)))
        with progress.bar(title) as update:
            text = _Sentences(self.corpus, self.epochs, update)
            model.train(text, total_words=int(self.corpus.counts.sum()), epochs=self.epochs)
        lowercase = all(word == word.lower() for word in words)
        return Embedding(
            words, model.wv[words], {}, Subwords(model.wv.vectors_ngrams, self.min_n, self.max_n, lowercase)
        )


@dataclass
class _Sentences:
    """The corpus as lists of words, which gensim reads once for each epoch. It moves the progress bar."""

    corpus: Corpus
    epochs: int
    update: progress.Update
    read: int = 0

    def __iter__(self) -> Iterator[list[str]]:
        words = np.array(self.corpus.words, object)
        tokens = self.corpus.tokens
        for span in self.corpus.spans(1 << 16):
            ids = tokens.gather(span[None], END)
            ids = ids[ids != UNKNOWN]
            for sentence in np.split(ids, np.flatnonzero(ids == END) + 1):
                text = words[sentence[sentence != END]].tolist()
                for start in range(0, len(text), _LONGEST_SENTENCE):
                    yield text[start : start + _LONGEST_SENTENCE]
            self.read += span[1] - span[0]
            self.update(self.read / len(tokens) / self.epochs, "")
