"""The baseline `crf`: python-crfsuite on the usual features of spelling and context, with no vectors."""

import tempfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pycrfsuite

from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.inference.tagging.features import SHAPES
from embedlab.system import progress

_TRAINING = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
_NEIGHBOURS = -2, -1, 1, 2


class _Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    """L-BFGS, which moves a progress bar. Its messages also let Python see a Ctrl-C."""

    def run(self, model: Path) -> None:
        self._iterations = 0
        with progress.bar("crf") as self._show:
            self.train(str(model))

    def message(self, message: str) -> None:
        if message.startswith("***** Iteration"):
            self._iterations += 1
            self._show(self._iterations / _TRAINING["max_iterations"], "")


def tag(train: Sequence[TaggedSentence], new: Sequence[Sequence[str]]) -> list[list[str]]:
    """The tags of the `new` sentences, from a CRF that is trained on the others."""
    labels = sorted({label for sentence in train for label in sentence.tags})
    number_of = {label: str(number) for number, label in enumerate(labels)}  # the library's tags are ASCII
    trainer = _Trainer(params=_TRAINING)
    for sentence in train:
        trainer.append(features(sentence.words), [number_of[label] for label in sentence.tags])
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "crf")
        trainer.run(model)
        with pycrfsuite.Tagger().open(str(model)) as tagger:
            return [[labels[int(number)] for number in tagger.tag(features(words))] for words in new]


def features(words: Sequence[str]) -> list[list[str]]:
    """For each word: itself, its shape and its affixes, and the word and shape two places to each side."""
    found = []
    for place, word in enumerate(words):
        own = ["bias", *_identity(word), *_affixes(word)]
        for offset in _NEIGHBOURS:
            is_inside = 0 <= place + offset < len(words)
            names = _identity(words[place + offset]) if is_inside else ["edge"]
            own += [f"{offset} {name}" for name in names]
        found.append(own)
    return found


@lru_cache(1 << 16)
def _identity(word: str) -> list[str]:
    return [f"word {word.lower()}", f"shape {SHAPES['shape'](word)}"]


@lru_cache(1 << 16)
def _affixes(word: str) -> list[str]:
    lower = word.lower()
    suffixes = [f"suffix{length} {lower[-length:]}" for length in (1, 2, 3, 4)]
    return suffixes + [f"prefix{length} {lower[:length]}" for length in (1, 2, 3)]
