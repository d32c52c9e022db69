"""Sentences that train, dev and test share. Near repeats count as the same."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from embedlab.datasets.repeats import among
from embedlab.datasets.splits import Splits, repeat_groups
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.tasks.outcomes import Mask, Outcomes, f1


def shared_sentences(splits: Splits, outcomes: Outcomes | None) -> dict[str, Any]:
    """How many sentences of dev and test repeat an earlier split's, and the test score without them.

    `test_share` is a share of the tags or spans that are scored, and `dev_share` of dev's tokens.
    """
    train, dev, test = repeat_groups(*splits)
    dev_in_train, in_train, in_dev = among(dev, train), among(test, train), among(test, dev)
    seen = in_train | in_dev
    counts = outcomes.values() if outcomes else None
    rest = None if counts is None else counts[~seen].sum(axis=0)
    return {
        "dev_in_train": int(dev_in_train.sum()),
        "test_in_train": int(in_train.sum()),
        "test_in_dev": int(in_dev.sum()),
        "test_in_either": int(seen.sum()),
        "dev_share": _share(_lengths(splits.dev), dev_in_train),
        "test_share": _share(_lengths(splits.test) if counts is None else counts[:, 1], seen),
        "score_without": 100 * float(f1(rest)) if rest is not None and rest[1] else None,
    }


def _lengths(sentences: Sequence[TaggedSentence]) -> Any:
    return np.array([len(sentence.words) for sentence in sentences])


def _share(sizes: Any, chosen: Mask) -> float:
    return float(sizes[chosen].sum() / max(sizes.sum(), 1))
