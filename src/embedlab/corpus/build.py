"""From text to a corpus folder, in one pass over the text and without holding it in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from embedlab.corpus import documents
from embedlab.corpus.passages import Passage
from embedlab.corpus.vocabulary import WordCounter
from embedlab.errors import EmbedlabError
from embedlab.formats.arrays import ArrayFile, appending
from embedlab.system import progress
from embedlab.system.files import write_json

VERSION = 1


def build(
    passages: Iterable[Passage],
    folder: Path,
    *,
    name: str,
    min_count: int | Callable[[int], int],
    lowercase: bool,
    budget: int,
) -> dict[str, Any]:
    """Write the files that `Corpus.open` reads, and return its sizes.

    Errors call the text `name`, and `budget` is the bytes of memory for counting. `min_count` may be a
    function of the number of tokens.
    """
    with WordCounter(lowercase, budget, folder) as counter:
        labels = _write_columns(passages, folder, counter)
        words, counts = counter.vocabulary(min_count)
        min_count = counter.min_count
        if not counter.size:
            raise EmbedlabError(f"{name} is empty: there are no words to train on.")
        if not words:
            raise EmbedlabError(
                f"No word of {name} occurs min_count={min_count} times: lower min_count or give more text."
            )
        counter.settle(ArrayFile(folder / "tokens.npy"), words)

    np.save(folder / "counts.npy", counts)
    metadata = {"size": counter.size, "sentences": counter.sentences, "parsed": labels is not None}
    names = {"words": words, "spellings": counter.spellings, "labels": labels or []}
    write_json(folder / "corpus.json", {**metadata, **names})
    return metadata | {
        "words": len(words),
        "min_count": min_count,
        "has_spellings": True,
        "has_documents": True,
        "looks_untokenised": labels is None and 100 * counter.glued > counter.size,
    }


def _write_columns(passages: Iterable[Passage], folder: Path, counter: WordCounter) -> list[str] | None:
    """Write the tokens, their arcs and the sizes of the documents.

    Returns the arcs' labels, or None unless nine tenths of the text are parsed.
    """
    labels: dict[str, int] = defaultdict(count().__next__)
    parsed = True
    size = unparsed = 0
    sizes = documents.Sizes()
    with (
        appending(folder / "tokens.npy", "<i4") as add_tokens,
        appending(folder / "heads.npy", "<i4") as add_heads,
        appending(folder / "labels.npy", "<i4") as add_labels,
        appending(folder / documents.FILE, "<i4") as add_documents,
    ):
        for passage in passages:
            add_tokens(counter.add(passage.words, passage.order))
            add_documents(sizes.of_part(len(passage.order), passage.ends))
            parsed = parsed and len(passage.heads) == len(passage.order)
            size += len(passage.order)
            unparsed += passage.unparsed
            if parsed:
                add_heads(passage.heads)
                label_ids = np.array([labels[label] for label in passage.labels], np.int32)
                add_labels(label_ids[passage.label_order])
        add_documents(sizes.of_rest())
    enough = parsed and 10 * unparsed <= size
    if unparsed and len(labels) > 1:
        outcome = "give deps no contexts" if enough else "are so many that the corpus counts as unparsed"
        progress.warn(f"{unparsed:,} words are in sentences without a parse, and {outcome}.")
    if enough:
        return list(labels)
    (folder / "heads.npy").unlink()
    (folder / "labels.npy").unlink()
    return None
