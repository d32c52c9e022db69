"""The files of `embedlab tag`: reading the text to tag, and writing its tags."""

import json
from collections.abc import Iterator
from itertools import chain

from embedlab.corpus.passages import read_passages
from embedlab.formats.corpora import Reading
from embedlab.inference.tagging.tags import Tags, Text
from embedlab.inference.tokeniser import SENTENCE_END

_LONGEST_LINE = 1 << 20  # characters: a longer one is taken in parts


def by_sentence(reading: Reading) -> Iterator[Text]:
    """Each sentence of the text, as its tokens."""
    words: list[str] = []
    for passage in read_passages(reading):
        for word in map(passage.words.__getitem__, passage.order.tolist()):
            if word != SENTENCE_END:
                words.append(word)
            elif words:
                yield Text([words])
                words = []


def by_line(reading: Reading) -> Iterator[Text]:
    """Each line of the text that has words, as it was written. Of CoNLL-U, each sentence."""
    if reading.format == "conllu":
        yield from by_sentence(reading)
        return
    for source, on_read in reading.files("reading"):
        rest = ""
        for block in chain(reading.blocks(source, on_read), "\n"):
            *lines, rest = (rest + block).split("\n")
            if len(rest) > _LONGEST_LINE:
                lines, rest = [*lines, rest], ""
            for line in filter(str.split, lines):
                yield Text.of(line) if reading.is_raw else Text([line.split()], line)


def as_columns(tags: Tags) -> str:
    """A word and its tag on each line, and then an empty line."""
    return "".join(f"{word}\t{tag}\n" for word, tag in zip(tags.words, tags, strict=True)) + "\n"


def as_json(tags: Tags) -> str:
    """A line of JSON with the text, any spans, and the offsets and the tag of each token."""
    record: dict[str, object] = {"text": tags.text}
    if tags.has_spans:
        record["spans"] = [span._asdict() for span in tags.spans]
    record["tokens"] = [
        {"start": start, "end": end, "tag": tag} for (start, end), tag in zip(tags.offsets, tags, strict=True)
    ]
    return json.dumps(record, ensure_ascii=False) + "\n"
