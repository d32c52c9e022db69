"""The data of text tasks, how it is divided, and how each public set is read."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar
from xml.etree import ElementTree

from embedlab.datasets import repeats
from embedlab.errors import EmbedlabError
from embedlab.formats.source import InputFile
from embedlab.formats.texts.collections import Judgements, read_judgements
from embedlab.formats.texts.labelled import Labelled, Rated, read_labelled, read_rated
from embedlab.formats.texts.records import some
from embedlab.system import progress

T = TypeVar("T")
Files = list[list[Path]]  # for each part of a data set

MOST_CLASSES = 5_000
ITSELF = -1
"""Stands for the grade of a document that is the query itself, and so is left out of its ranking."""


class Document(NamedTuple):
    id: str
    text: str


class Query(NamedTuple):
    """A query, with the place and the grade of each relevant document.

    A missing document has the place -1.
    """

    text: str
    grades: list[tuple[int, int]]
    id: str = ""


class Texts(NamedTuple, Generic[T]):
    """The items of a text task, and for retrieval the documents to search."""

    train: list[T]
    dev: list[T]
    test: list[T]
    documents: Sequence[Document] = ()
    dev_is_of_train: bool = False  # so that it may be trained on, once the settings are chosen


def repeat_groups(*parts: Sequence[Labelled]) -> list[list[int]]:
    """For each part, a number for each row, which near repeats share."""
    texts = ([row.text for row in part] for part in parts)
    return repeats.groups(*texts, labels=(row.label for part in parts for row in part))


def divided(
    train: list[Labelled], dev: list[Labelled] | None = None, test: list[Labelled] | None = None
) -> Texts[Labelled]:
    """The rows as train, dev and test, where a part that is None is split off from train.

    Test is a fifth of each class, and so is dev, or on much data a tenth. Near repeats stay together.
    """
    groups = dict(zip(train, repeat_groups(train)[0], strict=True))
    borrowed = dev is None
    if test is None:
        train, test = _split(train, groups, 0.2)
    if dev is None:
        distinct = len({groups[row] for row in train})
        train, dev = _split(train, groups, min(max(500 / distinct, 0.1), 0.2))
    return Texts(train, dev, test, dev_is_of_train=borrowed)


def _split(
    rows: list[Labelled], groups: Mapping[Labelled, int], share: float
) -> tuple[list[Labelled], list[Labelled]]:
    """The rows that stay, and those of that share of each class's groups.

    A class keeps at least one group.
    """
    labels = dict(sorted((groups[row], row.label) for row in rows))  # a group of several labels has its last
    classes = defaultdict(list)
    for group, label in labels.items():
        classes[label].append(group)
    taken: set[int] = set()
    owed = 0.5  # groups; what rounding takes from one class goes to the next
    for _, found in sorted(classes.items()):
        owed += share * len(found)
        count = min(int(owed), len(found) - 1)
        taken.update(found[:count])
        owed = min(owed - count, 1)
    return [row for row in rows if groups[row] not in taken], [row for row in rows if groups[row] in taken]


def check_classes(train: Sequence[Labelled], others: Sequence[Labelled], name: object) -> None:
    """Raise an error if the classes cannot be learnt, and warn of those with one or no training example."""
    counts = Counter(row.label for row in train)
    lone = [label for label, count in counts.items() if count == 1]
    if len(counts) < 2 or 2 * len(lone) > len(train):
        cause = "only one class" if len(counts) < 2 else "a class of its own for most texts"
        raise EmbedlabError(
            f"{name} has {cause} ({some(list(counts))}), so there is nothing to learn: if the labels are "
            "elsewhere, set task.label_column."
        )
    if len(counts) > MOST_CLASSES:
        raise EmbedlabError(
            f"{name} has {len(counts):,} classes, and the limit is {MOST_CLASSES:,}: merge some, or if the "
            "labels are elsewhere, set task.label_column."
        )
    if lone:
        progress.warn(
            f"{name} has only one example of {some(lone)}. Such a class is trained on, and is never "
            "split off for a test: give it more examples, or merge it with another."
        )
    if new := [label for label in dict.fromkeys(row.label for row in others) if label not in counts]:
        if not any(row.label in counts for row in others):
            raise EmbedlabError(f"{name} has the classes {some(list(counts))}, but dev and test {some(new)}.")
        progress.warn(f"{name} has no example of {some(new)}, whose dev and test texts all count as errors.")


def judged(
    documents: dict[str, str], queries: dict[str, str], judgements: Judgements, name: object
) -> list[Query]:
    """The queries that have a relevant document. `name` is that of the judgements' file, for messages."""
    places = {key: place for place, key in enumerate(documents)}
    relevant = {query: [key for key in grades if grades[key] > 0] for query, grades in judgements.items()}
    wanted = list(dict.fromkeys(key for keys in relevant.values() for key in keys))
    if not wanted:
        raise EmbedlabError(f"{name} gives no document a grade above 0.")
    for kind, keys, known, outcome in (
        ("query", list(judgements), queries, "are left out"),
        ("document", wanted, places, "count as not found"),
    ):
        missing = [key for key in keys if key not in known]
        if len(missing) == len(keys):
            raise EmbedlabError(
                f"The judgements of {name} match no {kind}: they have the ids {some(keys)}, and the {kind} "
                f"file has {some(list(known))}."
            )
        if missing:
            progress.warn(f"{name}: the judgements of {some(missing)} match no {kind}, and {outcome}.")
    if empty := [key for key in queries if relevant.get(key) and not queries[key].strip()]:
        progress.warn(f"{name}: the queries {some(empty)} have an empty text, and are left out.")
    found = []
    for query, text in queries.items():
        if relevant.get(query) and text.strip():
            grades = [(places.get(key, -1), judgements[query][key]) for key in relevant[query]]
            if query in documents and query not in relevant[query] and _is_itself(text, documents[query]):
                grades.append((places[query], ITSELF))
            found.append(Query(text, grades, query))
    return found


def _is_itself(query: str, document: str) -> bool:
    """Whether the document is the query's text, perhaps after a title. An id in common may be chance."""
    asked, whole = (text.casefold().split() for text in (query, document))
    return whole[-len(asked) :] == asked and 2 * len(asked) > len(whole)


def banking77(files: Files) -> Texts[Labelled]:
    train, test = (read_labelled(InputFile(path)) for (path,) in files)
    return divided(train, None, test)


def clinc150(files: Files) -> Texts[Labelled]:
    """CLINC150, without the requests that are out of scope."""
    parts = json.loads(files[0][0].read_bytes())
    return divided(*([Labelled(*row) for row in parts[name]] for name in ("train", "val", "test")))


def trec(files: Files) -> Texts[Labelled]:
    """The TREC questions, in their six coarse classes."""
    train, test = (_label_first(InputFile(files[0][0], f"qc/{n}.txt", "latin-1")) for n in ("train", "test"))
    return divided(train, None, test)


def sst2(files: Files) -> Texts[Labelled]:
    return divided(*(_label_first(InputFile(path)) for (path,) in files))


def _label_first(source: InputFile) -> list[Labelled]:
    rows = (line.split(" ", 1) for _, line in source.lines())
    return [Labelled(text, label.partition(":")[0]) for label, text in rows]


def stsb(files: Files) -> Texts[Rated]:
    train, dev, test = (read_rated(InputFile(path)) for (path,) in files)
    return Texts(train, dev, test)


def cranfield(files: Files) -> Texts[Query]:
    """The Cranfield collection.

    Its judgements number the queries by their place, and a document's text begins with its title.
    """
    (abstracts,), (topics,), (grades,) = files
    nodes = ElementTree.fromstring(f"<all>{abstracts.read_text('utf-8')}</all>")
    documents = {node.findtext("docno", "").strip(): node.findtext("text", "") for node in nodes}
    titles = (node.findtext("title", "") for node in ElementTree.parse(topics).getroot())
    queries = {str(number): title.strip() for number, title in enumerate(titles, 1)}
    found = judged(documents, queries, read_judgements(InputFile(grades)), grades)
    return Texts([], [], found, list(starmap(Document, documents.items())))


def xquad(files: Files) -> Texts[Query]:
    """XQuAD as retrieval, in which a question is to find its paragraph."""
    paragraphs = [
        part for article in json.loads(files[0][0].read_bytes())["data"] for part in article["paragraphs"]
    ]
    queries = [
        Query(qa["question"], [(at, 1)], qa["id"]) for at, part in enumerate(paragraphs) for qa in part["qas"]
    ]
    return Texts([], [], queries, [Document(str(at), part["context"]) for at, part in enumerate(paragraphs)])
