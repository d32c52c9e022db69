"""Telling how a corpus's files are to be read."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from embedlab import progress
from embedlab.errors import EmbedlabError
from embedlab.formats import conllu, prose, tokeniser
from embedlab.formats.schemes import are_span_tags
from embedlab.formats.source import Source

FORMATS = {
    "text": "tokenised text",
    "prose": "raw prose",
    "wrapped": "raw prose with wrapped lines",
    "wiki": "WikiExtractor output",
    "jsonl": "JSON Lines",
    "conllu": "CoNLL-U",
}
_PLAIN = ("text", "prose", "wrapped")  # which may be hard to tell apart
_FILES_TO_JUDGE = 40
_MARKUP = (".csv", ".tsv", ".htm", ".html", ".xml", ".json", ".rtf")


@dataclass(frozen=True)
class Reading:
    """Files, and the one format of them all. If it was `guessed`, each file is held to it as it is read."""

    sources: Sequence[Source]
    format: str
    field: str = "text"
    guessed: bool = False
    section: str = "corpus"  # of the config, for a message to name the key that helps

    @classmethod
    def of(
        cls, sources: Sequence[Source], format: str = "auto", field: str = "text", section: str = "corpus"
    ) -> "Reading":
        if format != "auto":
            return cls(sources, format, field, section=section)
        data = [source for source in sources if not source.is_about_the_data]
        if data and len(data) < len(sources) and _layout(data[0], data[0].start(), section) != "text":
            sources = data
        judged = sources[:: -(-len(sources) // _FILES_TO_JUDGE)]
        starts = {source: start for source in judged if (start := source.start()).strip()}
        format = next((_layout(source, start, section) for source, start in starts.items()), "text")
        if format == "text":
            share = max(2000, 60_000 // max(len(starts), 1))
            if tokeniser.looks_raw("\n".join(start[:share] for start in starts.values())):
                format = (
                    "wrapped" if 2 * sum(map(prose.is_wrapped, starts.values())) > len(starts) else "prose"
                )
        reading = cls(sources, format, field, guessed=True, section=section)
        for source in starts:
            reading._check(source)
        return reading

    @property
    def is_raw(self) -> bool:
        return self.format not in ("text", "conllu")

    def __str__(self) -> str:
        return FORMATS[self.format] + (f" (the field {self.field!r})" if self.format == "jsonl" else "")

    def announce(self, name: str) -> None:
        if self.guessed:
            progress.once(f"Reading {name} as {self}; {self.section}.format names another reading.")

    def files(self, title: str) -> Iterator[tuple[Source, Callable[[int], None]]]:
        """Each source, and what its reader is to call for the progress bar."""
        sizes = {source.path: source.path.stat().st_size for source in self.sources}
        total, behind, before = sum(sizes.values()) or 1, 0, {}
        for path, size in sizes.items():
            before[path], behind = behind, behind + size
        with progress.bar(title) as update:
            for source in self.sources:
                if self.guessed:
                    self._check(source)
                yield source, lambda position, base=before[source.path]: update((base + position) / total, "")  # type: ignore[misc]

    def blocks(self, source: Source, on_read: Callable[[int], None]) -> Iterator[str]:
        """The text of any format but CoNLL-U, cut after white space. A line end ends a sentence."""
        if self.format == "jsonl":
            return prose.read_jsonl(source, on_read, self.field, self.section)
        readers = {"wiki": prose.read_wiki, "wrapped": prose.read_wrapped}
        return readers.get(self.format, Source.blocks)(source, on_read)

    def _check(self, source: Source) -> None:
        start = source.start()
        if start.strip() and (own := _layout(source, start, self.section)) != (
            "text" if self.format in _PLAIN else self.format
        ):
            names = {**FORMATS, **dict.fromkeys(_PLAIN, "plain text")}
            first = next(other for other in self.sources if other.start().strip())
            raise EmbedlabError(
                f"{first} is {names[self.format]} but {source} is {names[own]}: give a glob of one kind."
            )


def _layout(source: Source, start: str, section: str) -> str:
    """The format, with `text` for any of the plain ones."""
    if prose.is_wiki(start):
        return "wiki"
    if re.match(r'\s*\[\s*(\{\s*"[^"\n]*"\s*:|"[^\n]*"\s*,\s*")', start):
        raise EmbedlabError(
            f"{source} is one JSON array, not JSON Lines: give a record a line, as `jq -c '.[]'` does."
        )
    if prose.is_jsonl(start) or {".jsonl", ".ndjson"} & set(source.name.suffixes):
        return "jsonl"
    if conllu.is_conllu(source) or start.startswith(("# sent_id", "# newdoc", "# global.columns")):
        return "conllu"
    if are_span_tags(line.split()[-1] for line in source.first_lines()):
        raise EmbedlabError(
            f"{source} looks like a word and its tags on each line, not like text: give a sentence a line, "
            f"or insist with {section}.format=text."
        )
    if markup := [suffix for suffix in source.name.suffixes if suffix.lower() in _MARKUP]:
        progress.warn(
            f"Files that end in {markup[0]} are read as plain text, with their markup and every column."
        )
    return "text"
