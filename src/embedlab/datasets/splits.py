"""A tagging task's train, dev and test sentences, and the ways in which data sets are divided into them."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from embedlab.errors import EmbedlabError
from embedlab.formats.source import Source
from embedlab.formats.tagged.read import read_tagged
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted

WSJ_SECTIONS = (range(19), range(19, 22), range(22, 25))
_FEWEST_DOCUMENTS = 30  # with fewer, a tenth of them would be too narrow a test


class Splits(NamedTuple):
    train: list[TaggedSentence]
    dev: list[TaggedSentence]
    test: list[TaggedSentence]


def read_all(sources: Sequence[Source], wanted: Wanted) -> Tagged:
    """The files as one. Each begins a new document."""
    sentences: list[TaggedSentence] = []
    readings: dict[str, Source] = {}
    for source in sources:
        own, reading = read_tagged(source, wanted)
        first = sentences[-1].document + 1 if sentences else 0
        sentences += (
            [sentence._replace(document=first + sentence.document) for sentence in own] if first else own
        )
        if own:
            readings.setdefault(reading, source)
    if not sentences:
        raise EmbedlabError(f"{sources[0]} holds no tagged sentences.")
    return Tagged(sentences, "; also ".join(readings))


def last_tenth_as_dev(train: list[TaggedSentence], test: list[TaggedSentence]) -> Splits:
    cut = len(train) - len(train) // 10
    return Splits(train[:cut], train[cut:], test)


def by_document(sentences: list[TaggedSentence]) -> Splits:
    """70, 10 and 20 in a hundred documents. A hash shuffles them, so the split never changes."""
    documents = sorted({s.document for s in sentences}, key=lambda d: hashlib.sha256(b"%d" % d).digest())
    dev, test = round(0.7 * len(documents)), round(0.8 * len(documents))
    parts = map(set, (documents[:dev], documents[dev:test], documents[test:]))
    return Splits(*([s for s in sentences if s.document in part] for part in parts))


def hold_out(sentences: list[TaggedSentence], tenths: int) -> tuple[list[list[TaggedSentence]], str]:
    """The rest and then each tenth, and whether these are of `documents` or of `sentences`.

    A hash of the words shuffles them: no seed and no order of files changes it, and repeats stay together.
    """
    by_documents = len({sentence.document for sentence in sentences}) >= _FEWEST_DOCUMENTS
    units = [sentence.document if by_documents else index for index, sentence in enumerate(sentences)]
    hashes = defaultdict(hashlib.sha256)  # type: ignore[var-annotated]
    for unit, sentence in zip(units, sentences, strict=True):
        hashes[unit].update("\n".join([*sentence.words, ""]).encode())
    digests = {unit: state.digest() for unit, state in hashes.items()}
    order = sorted(set(digests.values()))
    size = max(1, round(len(order) / 10))
    places = {digest: 1 + rank // size for rank, digest in enumerate(order[: tenths * size])}
    parts: list[list[TaggedSentence]] = [[] for _ in range(1 + tenths)]
    for unit, sentence in zip(units, sentences, strict=True):
        parts[places.get(digests[unit], 0)].append(sentence)
    return parts, "documents" if by_documents else "sentences"
