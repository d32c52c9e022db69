"""A tagging task's train, dev and test sentences, and the ways in which data sets are divided into them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from embedlab import progress
from embedlab.errors import EmbedlabError
from embedlab.formats import conllu, mentions, tagged
from embedlab.formats.source import Source, find_files
from embedlab.formats.tagged import TaggedSentence

Reader = Callable[[Source], Iterator[TaggedSentence]]


class Splits(NamedTuple):
    train: list[TaggedSentence]
    dev: list[TaggedSentence]
    test: list[TaggedSentence]


def read_all(sources: Iterable[Source], reader: Reader) -> list[TaggedSentence]:
    sources = list(sources)
    sentences = [sentence for source in sources for sentence in reader(source)]
    if not sentences:
        raise EmbedlabError(f"{sources[0]} holds no tagged sentences.")
    return sentences


def last_tenth_as_dev(train: list[TaggedSentence], test: list[TaggedSentence]) -> Splits:
    cut = len(train) - len(train) // 10
    return Splits(train[:cut], train[cut:], test)


def by_document(sentences: list[TaggedSentence]) -> Splits:
    """70, 10 and 20 in a hundred documents. A hash shuffles them, so the split never changes."""
    documents = sorted({s.document for s in sentences}, key=lambda d: hashlib.sha256(b"%d" % d).digest())
    dev, test = round(0.7 * len(documents)), round(0.8 * len(documents))
    parts = map(set, (documents[:dev], documents[dev:test], documents[test:]))
    return Splits(*([s for s in sentences if s.document in part] for part in parts))


def own_splits(task: str, paths: Iterable[str | Path], encoding: str = "utf-8") -> Splits:
    """The user's train, dev and test files: CoNLL-U, or columns with the word first and the tag last."""

    def reader(source: Source) -> Iterator[TaggedSentence]:
        if not conllu.is_conllu(source):
            return tagged.read_columns(source, spans=task != "pos")
        if task == "pos":
            return tagged.read_conllu_pos(source)
        if task == "mention":
            return mentions.read_conllu_mentions(source)
        raise EmbedlabError(f"{source} is CoNLL-U, which has no column for task={task}: give a column file.")

    def sources(path: str | Path) -> list[Source]:
        return [Source(file, None, encoding, "task.encoding") for file in find_files(path)]

    files = [sources(path) for path in paths]
    splits = Splits(*(read_all(own, reader) for own in files))
    if task == "pos" and tagged.are_span_tags(tag for sentence in splits.train for tag in sentence.tags):
        raise EmbedlabError(
            f"The last column of {files[0][0]} holds spans, not the tags that task=pos needs."
        )
    for own, sentences in zip(files[1:], splits[1:], strict=True):
        _warn_if_unfit(own[0], sentences, splits.train, spans=task != "pos")
    return splits


def _warn_if_unfit(
    source: Source, sentences: list[TaggedSentence], train: list[TaggedSentence], *, spans: bool
) -> None:
    def labels(split: list[TaggedSentence]) -> list[str]:
        return [tag[2:] if spans else tag for s in split for tag in s.tags if not spans or tag != "O"]

    own, known = labels(sentences), set(labels(train))
    if (unseen := sum(label not in known for label in own) / max(len(own), 1)) > 0.1:
        progress.warn(
            f"{unseen:.0%} of the tags in {source} are not in the training data, and count as errors."
        )
    seen = {tuple(sentence.words) for sentence in train}
    if (shared := sum(tuple(s.words) in seen for s in sentences) / len(sentences)) > 0.5:
        progress.warn(f"{shared:.0%} of the sentences in {source} are in the training data too.")
