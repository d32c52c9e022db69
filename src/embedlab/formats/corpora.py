"""Telling how a corpus's files are to be read."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

from embedlab.errors import EmbedlabError
from embedlab.formats import conllu, prose, text_columns, tokeniser
from embedlab.formats.json_records import is_jsonl
from embedlab.formats.source import InputFile, OnRead
from embedlab.formats.tables.columns import number
from embedlab.system import progress

FORMATS = {
    "text": "tokenised text",
    "prose": "raw prose",
    "wrapped": "raw prose with wrapped lines",
    "wiki": "WikiExtractor output",
    "jsonl": "JSON Lines",
    "csv": "a table",
    "numbered": "numbered lines",
    "tagged": "words among tags",
    "conllu": "CoNLL-U",
}
_PLAIN = ("text", "prose", "wrapped", "numbered")  # which may be hard to tell apart
_SAMPLED_FILES = 40
_MARKUP = (".csv", ".htm", ".html", ".xml", ".json", ".rtf")


@dataclass(frozen=True)
class Reading:
    """The files of a corpus and their one format.

    If that was `guessed`, each file is checked against it as it is read.
    """

    sources: Sequence[InputFile]
    format: str
    field: str = "text"
    guessed: bool = False
    section: str = "corpus"  # of the config, for a message to name the key that helps
    tokenised: bool = False  # whether the text of numbered lines is

    @classmethod
    def of(
        cls, sources: Sequence[InputFile], format: str = "auto", field: str = "text", section: str = "corpus"
    ) -> "Reading":
        """The reading of the files in the format, which `auto` guesses from a sample of them."""
        reading = cls(sources, format, str(field), format == "auto", section)
        if format not in ("auto", "numbered"):
            return reading
        data = [source for source in sources if not source.is_about_the_data]
        if data and len(data) < len(sources) and reading._layout(data[0]) not in ("text", None):
            sources = data
        sampled = sources[:: math.ceil(len(sources) / _SAMPLED_FILES)]
        starts = {source: start for source in sampled if (start := source.start()).strip()}
        if format == "auto":
            votes = Counter(filter(None, map(reading._layout, starts)))
            format = max(votes, key=votes.__getitem__, default="text")
        share = max(2000, 60_000 // max(len(starts), 1))
        sample = "\n".join(start[:share] for start in starts.values())
        if format == "text" and tokeniser.looks_raw(sample):
            format = "wrapped" if 2 * sum(map(prose.is_wrapped, starts.values())) > len(starts) else "prose"
        tokenised = format == "numbered" and not tokeniser.looks_raw(text_columns.without_numbers(sample))
        reading = replace(reading, sources=sources, format=format, tokenised=tokenised)
        if reading.guessed:
            for source in starts:
                reading._check(source)
        return reading

    @property
    def is_raw(self) -> bool:
        """Whether the text has yet to be tokenised."""
        return self.format not in ("text", "tagged", "conllu") and not self.tokenised

    @property
    def sizes(self) -> dict[Path, int]:
        """The size of each file, in bytes."""
        return {source.path: source.path.stat().st_size for source in self.sources}

    def __str__(self) -> str:
        named = self.format == "jsonl" or (self.format == "csv" and self.field != text_columns.DEFAULT_FIELD)
        return f"{FORMATS[self.format]} (the field {self.field!r})" if named else FORMATS[self.format]

    def announce(self, name: str) -> None:
        """Say how the corpus `name` is read, if that was guessed."""
        if self.guessed:
            progress.once(f"Reading {name} as {self}; {self.section}.format names another reading.")

    def files(self, title: str) -> Iterator[tuple[InputFile, OnRead]]:
        """Each source, with the function that its reader is to call to move the progress bar."""
        sizes = self.sizes
        total = sum(sizes.values()) or 1
        before = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        with progress.bar(title) as update:

            def show(path: Path, position: int) -> None:
                update((before[path] + position) / total, "")

            for source in self.sources:
                if self.guessed:
                    self._check(source)
                yield source, partial(show, source.path)

    @property
    def has_documents(self) -> bool:
        """Whether the format says where a document ends: after a record, a row or an article."""
        return self.format in ("jsonl", "csv", "wiki")

    def blocks(self, source: InputFile, on_read: OnRead, end: str = "\n") -> Iterator[str]:
        """The text of any format but CoNLL-U, cut after white space. A line end ends a sentence.

        `end` follows each document, or each line where the format has no documents.
        """
        if self.format in ("jsonl", "csv"):
            read = prose.read_jsonl if self.format == "jsonl" else text_columns.read_csv
            return prose.in_blocks(read(source, on_read, self.field, self.section), end)
        if self.format == "wiki":
            return prose.read_wiki(source, on_read, end)
        if self.format == "tagged":
            blocks = text_columns.read_tagged_words(source, on_read, self.field)
        else:
            readers = {"wrapped": prose.read_wrapped, "numbered": text_columns.read_numbered}
            blocks = readers.get(self.format, InputFile.blocks)(source, on_read)
        return (block.replace("\n", end) for block in blocks)

    def _check(self, source: InputFile) -> None:
        """Raise an error if the file is plainly of another format than the rest.

        A short table or tagged file may not show what it is, and is left to its reader.
        """
        layout = self._layout(source)
        if layout is None or self._fits(layout):
            return
        first = next(other for other in self.sources if self._fits(self._layout(other)))
        if layout in _PLAIN and self.format in ("csv", "tagged") and source.name.suffix == first.name.suffix:
            return
        names = {**FORMATS, **dict.fromkeys(_PLAIN, "plain text")}
        raise EmbedlabError(
            f"{first} is {names[self.format]} but {source} is {names[layout]}: give a glob of one kind."
        )

    def _fits(self, layout: str | None) -> bool:
        return layout == self.format or (layout in _PLAIN and self.format in _PLAIN)

    def _layout(self, source: InputFile) -> str | None:
        """The file's format, with `text` for tokenised text and prose alike, or None if the file is empty."""
        start = source.start()
        if not start.strip():
            return None
        if prose.is_wiki(start):
            return "wiki"
        if is_jsonl(source, start):
            return "jsonl"
        if conllu.is_conllu(source):
            return "conllu"
        if start.startswith(("# sent_id", "# newdoc", "# global.columns")):
            return "tagged" if text_columns.is_tagged(source, start) else "conllu"
        items = start[:5000].split()
        decimals = sum("." in item and number(item) is not None for item in items)
        if len(items) > 100 and decimals > 0.8 * len(items):
            raise EmbedlabError(
                f"{source} looks like vectors, not like text: give it as embedding.path, or insist with "
                f"{self.section}.format=text."
            )
        if text_columns.is_tagged(source, start):
            return "tagged"
        if text_columns.is_numbered(start):
            return "numbered"
        if text_columns.is_table(source, start, self.field):
            return "csv"
        if markup := [suffix for suffix in source.name.suffixes if suffix.lower() in _MARKUP]:
            progress.warn(f"Files that end in {markup[0]} are read as plain text, with all that is in them.")
        return "text"
