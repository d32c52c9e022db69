"""From text to a corpus folder, in one pass over the text and without holding it in memory."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from embedlab import progress
from embedlab.corpus.prepositions import collapse_prepositions
from embedlab.corpus.tokens import END, UNKNOWN
from embedlab.errors import EmbedlabError
from embedlab.files import write_json
from embedlab.formats import conllu
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.source import Source
from embedlab.formats.tagged import are_span_tags
from embedlab.formats.text import SENTENCE_END, read_words

VERSION = 1
_CHUNK = 1 << 22  # ids
_PASSAGE = 1 << 16  # words
_GLUED = re.compile(r"\w[,;:!?]$")  # punctuation that a tokeniser would have split off


class Passage(NamedTuple):
    """Words with SENTENCE_END among them and, if all are parsed, a head distance and a label for each."""

    words: list[str]
    heads: Sequence[int] = ()
    labels: Sequence[str] = ()


def read_passages(sources: Sequence[Source], format: str = "auto") -> Iterator[Passage]:
    format = _format_of(sources) if format == "auto" else format
    total = sum(source.path.stat().st_size for source in sources) or 1
    behind = 0
    with progress.bar("reading") as update:

        def on_read(position: int) -> None:
            update((behind + position) / total, "")

        for source in sources:
            if format == "conllu":
                yield from join_sentences(conllu.read_parsed(source, source.lines(on_read)))
            else:
                yield from map(Passage, read_words(source.blocks(on_read)))
            behind += source.path.stat().st_size


def _format_of(sources: Sequence[Source]) -> str:
    example: dict[str, Source] = {}
    for source in sources:
        if lines := source.first_lines():
            format = "conllu" if conllu.is_conllu(source) else "text"
            example.setdefault(format, source)
            if format == "text" and are_span_tags(line.split()[-1] for line in lines):
                raise EmbedlabError(
                    f"{source} looks like a word and its tags on each line, not like text: give a sentence a "
                    "line, or insist with corpus.format=text."
                )
    if len(example) > 1:
        raise EmbedlabError(
            f"{example['conllu']} is CoNLL-U but {example['text']} is plain text: give a glob of one kind."
        )
    return next(iter(example), "text")


def join_sentences(sentences: Iterable[ParsedSentence]) -> Iterator[Passage]:
    words: list[str] = []
    heads: list[int] = []
    labels: list[str] = []
    kinds: dict[bool, ParsedSentence] = {}
    for sentence in sentences:
        kinds.setdefault(bool(sentence.heads), sentence)
        words += [*sentence.words, SENTENCE_END]
        if sentence.heads:
            collapsed = collapse_prepositions(sentence)
            heads += [head - index if head >= 0 else 0 for index, head in enumerate(collapsed.heads)] + [0]
            labels += [*collapsed.relations, ""]
        if len(words) >= _PASSAGE:
            yield Passage(words, heads, labels)
            words, heads, labels = [], [], []
    if len(kinds) > 1:
        start = " ".join(kinds[False].words[:8])
        progress.warn(
            f"Some sentences have no parse, so the corpus counts as unparsed. The first is {start!r}."
        )
    yield Passage(words, heads, labels)


def build(
    passages: Iterable[Passage], folder: Path, *, name: str, min_count: int, lowercase: bool
) -> dict[str, Any]:
    """Write the files that `Corpus.open` reads, and return its sizes. Errors call the text `name`."""
    # Ids go to disk in the order in which spellings first appear, and are mapped once the counts are known.
    spellings: dict[str, int] = defaultdict(count(1).__next__, {SENTENCE_END: 0})
    labels: dict[str, int] = defaultdict(count().__next__)
    parsed = True
    with ExitStack() as stack:
        add_tokens, add_heads, add_labels = (
            _appender(folder / f"{array}.npy", stack) for array in ("tokens", "heads", "labels")
        )
        for passage in passages:
            add_tokens(map(spellings.__getitem__, passage.words))
            parsed = parsed and len(passage.heads) == len(passage.words)
            if parsed:
                add_heads(passage.heads)
                add_labels(map(labels.__getitem__, passage.labels))
    if not parsed:
        (folder / "heads.npy").unlink()
        (folder / "labels.npy").unlink()
    if len(spellings) == 1:
        raise EmbedlabError(f"{name} is empty: there are no words to train on.")

    tokens = folder / "tokens.npy"
    counts = np.zeros(len(spellings), np.int64)
    for _, chunk in _chunks(tokens):
        counts += np.bincount(chunk, minlength=len(counts))
    names = [word.lower() if lowercase else word for word in spellings][1:]
    words, word_counts, ids = _vocabulary(names, counts[1:], min_count)
    if not words:
        raise EmbedlabError(
            f"No word of {name} occurs min_count={min_count} times: lower min_count or give more text."
        )
    final = np.append(END, ids).astype("<i4")
    with tokens.open("r+b") as file:
        for offset, chunk in _chunks(tokens):
            file.seek(offset)
            file.write(final[chunk].data)

    np.save(folder / "counts.npy", word_counts)
    facts = {"size": int(counts[1:].sum()), "sentences": int(counts[0]), "parsed": parsed}
    write_json(folder / "corpus.json", {**facts, "words": words, "labels": list(labels) if parsed else []})
    glued = sum(times for word, times in zip(names, counts[1:].tolist(), strict=True) if _GLUED.search(word))
    return {**facts, "words": len(words), "looks_untokenised": not parsed and 100 * glued > facts["size"]}


def _vocabulary(
    names: list[str], counts: NDArray[np.int64], min_count: int
) -> tuple[list[str], NDArray[np.int64], list[int]]:
    """The words by falling count, their counts, and the id of each spelling's word."""
    totals: dict[str, int] = defaultdict(int)
    for name, times in zip(names, counts.tolist(), strict=True):
        totals[name] += times
    words = sorted((w for w, times in totals.items() if times >= min_count), key=lambda w: (-totals[w], w))
    ids = {word: index for index, word in enumerate(words)}
    return words, np.array([totals[w] for w in words], np.int64), [ids.get(name, UNKNOWN) for name in names]


def _header(length: int) -> bytes:
    """NumPy pads the header so that its size does not depend on the length."""
    buffer = io.BytesIO()
    npy.write_array_header_1_0(buffer, {"descr": "<i4", "fortran_order": False, "shape": (length,)})
    return buffer.getvalue()


def _appender(path: Path, stack: ExitStack) -> Callable[[Iterable[int]], object]:
    """A function that adds values to an int32 .npy file, which is complete when `stack` closes."""
    file = stack.enter_context(path.open("wb"))
    start = file.write(_header(0))

    @stack.callback
    def finish() -> None:
        length = (file.tell() - start) // 4
        file.seek(0)
        file.write(_header(length))

    return lambda values: file.write(np.fromiter(values, "<i4").data)


def _chunks(path: Path) -> Iterator[tuple[int, NDArray[np.int32]]]:
    """Pieces of such a file, with the byte offset of each."""
    for offset in range(len(_header(0)), path.stat().st_size, 4 * _CHUNK):
        yield offset, np.fromfile(path, "<i4", _CHUNK, offset=offset)
