"""Warnings about texts that train, dev, test and the corpus share, where those could matter to a score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from embedlab.report import wording
from embedlab.results.exposure import Exposure
from embedlab.results.result import Result

_TEST_SHARE = 0.05  # of the scored tags or spans
_MARGIN_SHARE = 0.5  # a smaller change of the score is lost in its interval
_DEV_SHARE = 0.25  # of dev's tokens; dev only chooses an epoch or settings, so it can bear more


def affects_score(result: Result) -> bool:
    """Whether the test sentences that are also in train or dev are many, or raise the score noticeably."""
    shared = result.details.get("shared_sentences")
    if result.score is None or not shared:
        return False
    if shared["test_share"] >= _TEST_SHARE:
        return True
    if not (shared["test_in_either"] and result.ci95) or shared["score_without"] is None:
        return False
    margin = (result.ci95[1] - result.ci95[0]) / 2
    return bool(result.score - shared["score_without"] > _MARGIN_SHARE * margin)


def notes(results: Sequence[Result]) -> Iterator[str]:
    """The warnings for each data set, once each however many embeddings were scored on it."""
    groups = defaultdict(list)
    for result in results:
        if result.score is not None:
            groups[result.task, result.dataset, result.inputs.get("data")].append(result)
    for (task, dataset, _), group in groups.items():
        for note in dict.fromkeys([*_shared_sentences(group), *_repeated_texts(group), *_in_corpus(group)]):
            yield f"{task} ({dataset}): {note}"


def _shared_sentences(results: Sequence[Result]) -> Iterator[str]:
    results = [result for result in results if "shared_sentences" in result.details]
    if not results:
        return
    shared = results[0].details["shared_sentences"]
    if any(map(affects_score, results)):
        units = "spans" if results[0].metric == "f1" else "tokens"
        scores = [result.details["shared_sentences"]["score_without"] for result in results]
        where = [name for name in ("train", "dev") if shared[f"test_in_{name}"]]
        yield (
            f"{_counted_are(shared['test_in_either'], 'test sentence')} also in {' or '.join(where)}, "
            f"with {wording.share(shared['test_share'])} of the test {units}, so scores may be too "
            f"high. {_effect(results, scores, 'sentences')}"
        )
    if shared["dev_share"] >= _DEV_SHARE:
        yield (
            f"{_counted_are(shared['dev_in_train'], 'dev sentence')} also in train, with "
            f"{wording.share(shared['dev_share'])} of the dev tokens, so dev favours overfitting."
        )


def _repeated_texts(results: Sequence[Result]) -> Iterator[str]:
    count = results[0].details.get("repeated_texts")
    if not count:
        return
    note = (
        f"{_counted_are(count, 'test text')} also in train or dev, or nearly so, and scores may be too high."
    )
    scores = [result.details.get("score_without_repeats") for result in results]
    if count == results[0].details["texts"] or None not in scores:  # an old result has the count alone
        note += f" {_effect(results, scores, 'texts')}"
    yield note


def _in_corpus(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        if exposure := Exposure.of(result):
            yield f"the corpus holds {exposure}, so the scores of vectors trained on it are too high."
        elif left_out := (result.provenance.get("corpus") or {}).get("left_out"):
            yield f"the corpus holds {Exposure(**left_out)}, which were left out of it for training."


def _counted_are(count: int, noun: str) -> str:
    return f"{wording.counted(count, noun)} {'is' if count == 1 else 'are'}"


def _effect(results: Sequence[Result], scores_without: Sequence[Any], items: str) -> str:
    """A sentence on what the results score without the shared items."""
    if None in scores_without:
        return "Nothing else is left to score."
    if len(results) == 1:
        return f"On the other {items} the score is {wording.points(scores_without[0])}."
    changes = [score - (result.score or 0) for score, result in zip(scores_without, results, strict=True)]
    ends = dict.fromkeys(wording.points(change, signed=True) for change in (min(changes), max(changes)))
    return f"Without them, scores change by {' to '.join(ends)}."
