"""A corpus's entry in the store: from the user's files, from lists of tokens, or from a preset's text."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from embedlab import effort
from embedlab.corpus import build
from embedlab.corpus.passages import Passage, join_sentences, join_texts, read_passages
from embedlab.datasets import catalogue, licensed, public, sample
from embedlab.effort import ByEffort
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.describe import describe_corpus
from embedlab.experiment.withholding import HeldOut, withheld
from embedlab.experiment.workspace import Workspace
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.corpora import Reading
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile
from embedlab.inference import tokeniser
from embedlab.store.entries import Entry
from embedlab.system import progress
from embedlab.system.digests import digest

_PARSED_WIKIPEDIA = "corpora/enwiki-2015-AA.conllu.xz"


class Tokens:
    """A copy of sentences that are in memory, each a list of words."""

    read_as = "tokens"

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        self.sentences: list[list[str]] = []
        content = hashlib.sha256()
        normalised = cache(partial(unicodedata.normalize, "NFC"))  # so that repeats share one string
        for number, given in enumerate(sentences, 1):
            is_list = isinstance(given, Iterable) and not isinstance(given, str)
            words = list(given) if is_list else []
            if not (is_list and all(isinstance(word, str) and word for word in words)):
                raise EmbedlabError(f"Sentence {number} of the corpus is not a list of words: {given!r:.60}.")
            if words:
                sentence = list(map(normalised, words))
                self.sentences.append(sentence)
                content.update(json.dumps(sentence).encode())
        self.digest = content.hexdigest()

    def passages(self) -> Iterator[Passage]:
        return join_sentences(ParsedSentence(words, [], []) for words in self.sentences)


@dataclass(frozen=True)
class TaskTexts:
    """A task's raw texts, or its sentences as lists of words, which are read when they are first needed."""

    read: Callable[[], list[Any]]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([tokeniser.VERSION, self.read()]).encode()).hexdigest()

    @cached_property
    def read_as(self) -> str:
        return "task" if all(isinstance(text, str) for text in self.read()) else "task tokens"

    def passages(self) -> Iterator[Passage]:
        """The texts as tokens. A text's line ends are mostly where it was wrapped, and count as spaces."""
        if self.read_as == "task tokens":
            return Tokens(self.read()).passages()
        return join_texts(" ".join(text.split()) for text in self.read())


@dataclass(frozen=True)
class CorpusRecipe:
    """A corpus and how to read it.

    Its text is the `tokens` in memory, or the user's `path`, or else the catalogue's corpus `name`.
    """

    name: str
    path: str | Sequence[str] | None = None  # of several, each has a format of its own
    min_count: int | ByEffort = 10
    lowercase: bool = True
    format: str = "auto"
    encoding: str = "utf-8"
    field: str = "text"
    tokens: Tokens | TaskTexts | None = None
    hides_private: bool = False  # whether rare tokens that look private are left out
    held_out: HeldOut | None = None  # texts that are left out

    @property
    def paths(self) -> list[str]:
        """The user's paths, without repeats."""
        given = self.path if isinstance(self.path, list | tuple) else [self.path]
        return list(dict.fromkeys(str(path) for path in given if path))

    @property
    def title(self) -> str:
        return " + ".join(self.paths) or self.name

    @property
    def licensed(self) -> list[licensed.Copy]:
        """The licensed data that it is read from, of which the user must have a copy."""
        return [licensed.GIGAWORD] if (self.path, self.name) == (None, "gigaword") else []

    def settings(self) -> dict[str, Any]:
        """The settings that shape the corpus, under their keys in the config."""
        reading = {f"corpus.{key}": getattr(self, key) for key in ("format", "encoding", "field")}
        return {"corpus": self.title, "min_count": self.min_count, "lowercase": self.lowercase, **reading}

    def check(self, workspace: Workspace) -> None:
        """Refuse if something is missing that no download can supply: the user's files, or spaCy's parser."""
        path = workspace.data_dir / _PARSED_WIKIPEDIA
        if self.path and not self.tokens:
            for given in self.paths:
                find_sources(given)
        elif self.title == "enwiki-aa" and not path.is_file():
            try:
                title = workspace.parser.check()
            except EmbedlabError as error:
                raise EmbedlabError(f"{path} is missing, and has to be parsed. {error}") from None
            if not title.startswith("en_"):
                raise EmbedlabError(
                    f"The corpus of data=open is English, and pipeline={workspace.pipeline} is not."
                )

    def readings(self, section: str = "corpus") -> list[Reading]:
        """How each of the user's paths is to be read. Errors name the settings of that `section`."""
        found = (find_sources(path, self.encoding, f"{section}.encoding") for path in self.paths)
        return [Reading.of(sources, self.format, self.field, section) for sources in found]

    def entry(self, workspace: Workspace, *, needs: str | None = None) -> Entry:
        """The corpus in the store, which is built if need be.

        An entry of an earlier release may lack `spellings` or `documents`. A model that `needs` one of those
        then gets a second entry that has it.
        """
        readings = self._readings(workspace)
        identity = self._identity(readings, workspace)

        def make(folder: Path) -> dict[str, Any]:
            settings: dict[str, Any] = {"min_count": self.min_count, "lowercase": self.lowercase}
            if isinstance(self.min_count, ByEffort):
                settings["min_count"] = partial(effort.by_size, effort.MIN_COUNT)
            for reading, path in zip(readings, self.paths, strict=False):
                reading.announce(path)
            passages = self._passages(readings)
            sizes = build.build(
                passages, folder, name=self.title, budget=workspace.runtime.budget, **settings
            )
            check_unchanged(self.title, identity, lambda: self._identity(readings, workspace))
            return {"name": self.title, "reading": self._read_as(readings), **settings, **sizes}

        entry = workspace.store.get("corpus", identity, make)
        if needs and not entry.metadata.get(f"has_{needs}"):
            entry = workspace.store.get("corpus", {**identity, needs: True}, make)
        if entry.built:
            progress.note(describe_corpus(entry.metadata))
        entry = withheld(workspace, entry, self.held_out, hides_private=self.hides_private)
        entry.metadata["name"] = self.title  # the same text may have been stored under another name
        return entry

    @cached_property
    def _readings_by_data_dir(self) -> dict[Path, list[Reading]]:
        """A cache: a job asks for its corpus several times, and telling a file's format takes a while."""
        return {}

    def _readings(self, workspace: Workspace) -> list[Reading]:
        """How the corpus's files are to be read. Tokens in memory and the sample have no such files."""
        if self.tokens:
            return []
        known = self._readings_by_data_dir
        if workspace.data_dir not in known:
            known[workspace.data_dir] = self.readings() if self.path else self._preset_readings(workspace)
        return known[workspace.data_dir]

    def _read_as(self, readings: Sequence[Reading]) -> str:
        """The format of the corpus. Among several it is a raw one, since new texts are then raw too."""
        if readings:
            return max(readings, key=lambda reading: reading.is_raw).format
        return self.tokens.read_as if self.tokens else "sample"

    def _preset_readings(self, workspace: Workspace) -> list[Reading]:
        """How a corpus of the catalogue is to be read. Wikipedia is downloaded and parsed if need be."""
        names = catalogue.CORPUS_CREDITS
        if self.name not in names:
            raise EmbedlabError(f"There is no corpus called {self.name!r}: {suggest(self.name, names)}")
        if self.name == "sample":
            return []
        if self.licensed:
            files = self.licensed[0].files(workspace.data_dir)[0]
        else:
            files = [workspace.data_dir / _PARSED_WIKIPEDIA]
        if not files[0].is_file():
            self.check(workspace)
            text = public.WIKIPEDIA.get(workspace.data_dir, "Wikipedia contributors; CC BY-SA 3.0")
            progress.note(
                f"Parsing {text} with {workspace.parser.check()}. This is done once, and carries on if it is "
                "interrupted."
            )
            workspace.parser.parse(Reading([InputFile(text)], "wiki"), files[0])
        sources = [InputFile(file, None, self.encoding, "corpus.encoding") for file in files]
        return [Reading.of(sources, self.format)]

    def _identity(self, readings: Sequence[Reading], workspace: Workspace) -> dict[str, Any]:
        """What the store hashes: the content and how it is read, but not where it lies."""
        identity = {key: getattr(self, key) for key in ("min_count", "lowercase", "format", "encoding")}
        if isinstance(self.min_count, ByEffort):
            identity["min_count"] = [effort.SIZES, effort.MIN_COUNT]
        if len(readings) == 1:
            identity |= _how_read(readings[0])
        elif readings:
            identity["parts"] = [[len(one.sizes), one.format, _how_read(one)] for one in readings]
        return {"version": build.VERSION, "sha256": self._digests(readings, workspace), **identity}

    def _digests(self, readings: Sequence[Reading], workspace: Workspace) -> str | list[str]:
        """The hash of the tokens in memory, or else that of each file."""
        if self.tokens:
            return self.tokens.digest
        if readings:
            files = [path for reading in readings for path in reading.sizes]
        else:
            files = list(sample.files(*sample.LABELS))
        return [digest(file, workspace.store.digests) for file in files]

    def _passages(self, readings: Sequence[Reading]) -> Iterator[Passage]:
        if self.tokens:
            return self.tokens.passages()
        if readings:
            return chain.from_iterable(map(read_passages, readings))
        return join_sentences(sample.corpus_sentences())


def _how_read(reading: Reading) -> dict[str, Any]:
    """What shapes the tokens of some files, besides their content."""
    identity: dict[str, Any] = {}
    if members := [source.member for source in reading.sources if source.member]:
        identity["members"] = members
    if reading.format not in ("text", "conllu"):
        identity["reading"] = {
            "format": reading.format,
            "field": reading.field,
            "tokeniser": tokeniser.VERSION,
        }
    return identity


def check_unchanged(name: str, identity: object, again: Callable[[], object]) -> None:
    """Refuse an input whose identity, when it is taken `again`, is no longer what it was before reading."""
    if identity != again():
        raise EmbedlabError(f"{name} changed while it was being read: run again once it is whole.")
