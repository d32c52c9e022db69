"""A tagging task's train, dev and test sentences, and the ways in which data sets are divided into them."""

import hashlib
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from embedlab.datasets import repeats
from embedlab.errors import EmbedlabError
from embedlab.formats.schemes import PLACEHOLDERS
from embedlab.formats.source import InputFile, described
from embedlab.formats.tagged.read import check_tags_fit, read_tagged
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted
from embedlab.system import progress

WSJ_SECTIONS = (range(19), range(19, 22), range(22, 25))
_FEWEST_DOCUMENTS = 30  # with fewer, a tenth of them would be too narrow a test


class Splits(NamedTuple):
    train: list[TaggedSentence]
    dev: list[TaggedSentence]
    test: list[TaggedSentence]


class Counted(Splits):
    """Splits that know how many documents were left out of them, as not annotated for the task."""

    left_out = 0

    @classmethod
    def of(cls, parts: Iterable[list[TaggedSentence]], read: Iterable[Tagged]) -> "Counted":
        splits = cls(*parts)
        splits.left_out = sum(file.left_out for file in read)
        return splits


def read_all(groups: Sequence[Sequence[InputFile]], wanted: Wanted) -> list[Tagged]:
    """The sentences of each group of files, in which each file begins a new document.

    Files with equally many columns have their tags in the same one, whatever a short file may look like.
    """
    check_tags_fit(dict.fromkeys(source for group in groups for source in group))
    files = {source: read_tagged(source, wanted) for group in groups for source in group}
    votes: Counter[tuple[int, int | str]] = Counter()
    for file in files.values():
        if file.choice:
            votes[file.choice] += len(file.sentences)
    usual = dict(choice for choice, _ in reversed(votes.most_common()))
    for source, file in files.items():
        if file.choice and usual[file.choice[0]] != file.choice[1]:
            files[source] = read_tagged(source, replace(wanted, tag_column=usual[file.choice[0]]))
    return [_joined(group, files, wanted) for group in groups]


def _joined(group: Sequence[InputFile], files: Mapping[InputFile, Tagged], wanted: Wanted) -> Tagged:
    sentences: list[TaggedSentence] = []
    for source in group:
        first = sentences[-1].document + 1 if sentences else 0
        more = files[source].sentences
        sentences += [s._replace(document=first + s.document) for s in more] if first else more
    name = described(group)
    left_out = sum(files[source].left_out for source in group)
    tags = {tag for sentence in sentences for tag in sentence.tags}
    if group and (left_out or sentences) and tags <= PLACEHOLDERS:
        raise EmbedlabError(
            f"The column for task={wanted.kind} is empty in {name}: there is nothing to score."
        )
    if group and not sentences:
        raise EmbedlabError(f"{group[0]} holds no tagged sentences.")
    if left_out:
        progress.once(
            f"Documents of {name} that are left out, as not annotated for {wanted.kind}: {left_out:,}."
        )
    reading = "; also ".join(dict.fromkeys(filter(None, (files[s].reading for s in group))))
    return Tagged(sentences, reading, left_out=left_out)


def once_each(sources: Sequence[InputFile]) -> list[InputFile]:
    """The sources with only one file for each document.

    A distribution may hold one twice: the Treebank as .mrg and .pos, CoNLL-2012 as v4 and v9.
    """

    def document(source: InputFile) -> object:
        name = source.name.as_posix().lower()
        if story := re.search(r"(?<![^/])(wsj_\d{4})\.(mrg|pos)", name):
            return story[1]
        return re.sub(r"(?<![^/])v\d+/|v\d+_(?=gold_conll)", "", name) if "gold_conll" in name else source

    trees_first = sorted(sources, key=lambda source: ".mrg" not in source.name.name.lower())
    kept = set({document(source): source for source in reversed(trees_first)}.values())
    return [source for source in sources if source in kept]


def last_tenth_as_dev(train: list[TaggedSentence], test: list[TaggedSentence]) -> Splits:
    cut = len(train) - len(train) // 10
    return Splits(train[:cut], train[cut:], test)


def by_document(sentences: list[TaggedSentence]) -> Splits:
    """Splits with 70%, 10% and 20% of the documents. A hash shuffles them, so the splits never change."""
    documents = sorted({s.document for s in sentences}, key=lambda d: hashlib.sha256(b"%d" % d).digest())
    dev, test = round(0.7 * len(documents)), round(0.8 * len(documents))
    sides = {document: bisect_right([dev, test], rank) for rank, document in enumerate(documents)}
    (groups,) = repeat_groups(sentences)
    return Splits(*_parted(sentences, groups, [sides[sentence.document] for sentence in sentences], 3))


def repeat_groups(*parts: Sequence[TaggedSentence]) -> list[list[int]]:
    """For each part, a number for each sentence. Near repeats share one, unless their spans differ."""
    texts = ([" ".join(sentence.words) for sentence in part] for part in parts)
    return repeats.groups(*texts, labels=map(_tagged_words, chain.from_iterable(parts)))


def _tagged_words(sentence: TaggedSentence) -> str:
    pairs = zip(sentence.words, sentence.tags, strict=False)
    return " ".join(word for word, tag in pairs if tag != "O" and word.isalpha()).casefold()


def hold_out(sentences: list[TaggedSentence], tenths: int) -> tuple[list[list[TaggedSentence]], str]:
    """Split off some tenths. Returns the rest and the tenths, and their unit: `documents` or `sentences`.

    Near repeats stay together. If that takes most of a tenth from its documents, these are too much alike,
    and sentences are split instead.
    """
    (groups,) = repeat_groups(sentences)
    documents = [sentence.document for sentence in sentences]
    if len(set(documents)) >= _FEWEST_DOCUMENTS:
        sides = _drawn(sentences, groups, documents, tenths)
        parts = _parted(sentences, groups, sides, 1 + tenths)
        if all(2 * len(part) > sides.count(side) for side, part in enumerate(parts)):
            return parts, "documents"
    sides = _drawn(sentences, groups, range(len(sentences)), tenths)
    return _parted(sentences, groups, sides, 1 + tenths), "sentences"


def _drawn(
    sentences: Sequence[TaggedSentence], groups: Sequence[int], units: Sequence[int], tenths: int
) -> list[int]:
    """For each sentence, the tenth that its unit falls in, from 1, or 0 for the rest.

    Units that are repeats of each other count as one. A hash of the words shuffles them, so no seed and no
    order of files changes the split.
    """
    hashes = {unit: hashlib.sha256() for unit in set(units)}
    members = defaultdict(list)
    for unit, sentence, group in zip(units, sentences, groups, strict=True):
        hashes[unit].update("\n".join([*sentence.words, ""]).encode())
        members[unit].append(group)
    kinds = {unit: tuple(own) for unit, own in members.items()}
    order = list(dict.fromkeys(kinds[unit] for unit in sorted(kinds, key=lambda unit: hashes[unit].digest())))
    size = max(1, round(len(order) / 10))
    sides = {kind: 1 + rank // size for rank, kind in enumerate(order[: tenths * size])}
    of_unit = {unit: sides.get(kind, 0) for unit, kind in kinds.items()}
    return [of_unit[unit] for unit in units]


def _parted(
    sentences: list[TaggedSentence], groups: Sequence[int], sides: Sequence[int], count: int
) -> list[list[TaggedSentence]]:
    """The sentences of each side. A sentence with a repeat on an earlier side joins that one's document."""
    homes: dict[int, tuple[int, int]] = {}
    for side, group, sentence in sorted(zip(sides, groups, sentences, strict=True), key=lambda item: item[0]):
        homes.setdefault(group, (side, sentence.document))
    parts: list[list[TaggedSentence]] = [[] for _ in range(count)]
    for side, group, sentence in zip(sides, groups, sentences, strict=True):
        home, document = homes[group]
        parts[home].append(sentence if home == side else sentence._replace(document=document))
    return parts
