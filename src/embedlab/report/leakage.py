"""When texts that train, dev, test and the corpus share could matter to a score, and how that is said."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from embedlab.report import wording
from embedlab.results.exposure import Exposure
from embedlab.results.result import Result

_OF_TEST = 0.05  # of the scored tags or spans
_OF_MARGIN = 0.5  # a smaller change of the score is lost in its interval
_OF_DEV = 0.25  # of its tokens; dev only chooses an epoch or settings, so it takes more


def affects_score(result: Result) -> bool:
    if result.score is None or not (shared := result.details.get("shared_sentences")):
        return False
    if shared["test_share"] >= _OF_TEST:
        return True
    if not (shared["test_in_either"] and result.ci95) or shared["score_without"] is None:
        return False
    margin = (result.ci95[1] - result.ci95[0]) / 2
    return bool(result.score - shared["score_without"] > _OF_MARGIN * margin)


def notes(results: Sequence[Result]) -> Iterator[str]:
    """For each data set, however many embeddings were scored on it."""
    groups = defaultdict(list)
    for result in results:
        if result.score is not None:
            groups[result.task, result.dataset, result.inputs.get("data")].append(result)
    for (task, dataset, _), group in groups.items():
        for note in dict.fromkeys([*_of_sentences(group), *_of_texts(group), *_of_the_corpus(group)]):
            yield f"{task} ({dataset}): {note}"


def _of_texts(results: Sequence[Result]) -> Iterator[str]:
    if count := results[0].details.get("repeated_texts"):
        scores = [result.details.get("score_without_repeats") for result in results]
        text = f"{_are(count, 'test text')} also in train or dev, or nearly so, and scores may be too high."
        # A result of an earlier release has the count alone.
        is_known = count == results[0].details["texts"] or None not in scores
        yield f"{text} {_without(results, scores, 'texts')}" if is_known else text


def _of_the_corpus(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        if exposure := Exposure.of(result):
            yield f"the corpus holds {exposure}, so the scores of vectors trained on it are too high."
        elif left_out := (result.provenance.get("corpus") or {}).get("left_out"):
            yield f"the corpus holds {Exposure(**left_out)}, which were left out of it for training."


def _of_sentences(results: Sequence[Result]) -> Iterator[str]:
    if group := [result for result in results if "shared_sentences" in result.details]:
        shared, units = group[0].details["shared_sentences"], "spans" if group[0].metric == "f1" else "tokens"
        if any(map(affects_score, group)):
            scores = [result.details["shared_sentences"]["score_without"] for result in group]
            where = [name for name in ("train", "dev") if shared[f"test_in_{name}"]]
            yield (
                f"{_are(shared['test_in_either'], 'test sentence')} also in {' or '.join(where)}, "
                f"with {wording.share(shared['test_share'])} of the test {units}, so scores may be too "
                f"high. {_without(group, scores, 'sentences')}"
            )
        if shared["dev_share"] >= _OF_DEV:
            yield (
                f"{_are(shared['dev_in_train'], 'dev sentence')} also in train, with "
                f"{wording.share(shared['dev_share'])} of the dev tokens, so dev favours overfitting."
            )


def _are(count: int, noun: str) -> str:
    return f"{wording.counted(count, noun)} {'is' if count == 1 else 'are'}"


def _without(results: Sequence[Result], scores: Sequence[Any], items: str) -> str:
    if None in scores:
        return "Nothing else is left to score."
    if len(scores) == 1:
        return f"On the other {items} the score is {wording.points(scores[0])}."
    changes = sorted(score - (result.score or 0) for score, result in zip(scores, results, strict=True))
    ends = dict.fromkeys(wording.points(change, signed=True) for change in (changes[0], changes[-1]))
    return f"Without them, scores change by {' to '.join(ends)}."
