"""An export in any format: choosing its writer, and what holds for all of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from embedlab import settings
from embedlab.errors import EmbedlabError
from embedlab.export import model_file, word2vec
from embedlab.export.card import Description, History
from embedlab.export.fasttext import FastTextWriter
from embedlab.export.model2vec import Model2VecWriter
from embedlab.export.precision import FLOAT32, PRECISIONS, lost_precision
from embedlab.export.spacy import SpacyWriter
from embedlab.export.writer import Writer
from embedlab.formats.vectors.rows import MAX_KEY
from embedlab.formats.vectors.values import largest
from embedlab.inference.embedding import Embedding
from embedlab.settings import NAME, SWITCH, one_of, or_null
from embedlab.system import guard, progress
from embedlab.system.files import COMPRESSORS, plain_suffix

FORMATS = MODEL2VEC, SPACY, FASTTEXT = "model2vec", "spacy", "fasttext"

_WRITERS: dict[str, type[Writer]] = {MODEL2VEC: Model2VecWriter, SPACY: SpacyWriter, FASTTEXT: FastTextWriter}
_RULES = {  # of the fields after `path`, by their settings' names
    "export_format": or_null(one_of(*FORMATS)),
    "export_precision": one_of(*PRECISIONS),
    "export_language": NAME,
    "underscores": SWITCH,
}
_SEPARATOR = re.compile(r"[ \t\r\n]")


@dataclass(frozen=True)
class Export:
    """Where an embedding is to be written, and how. Without a `format`, the path's suffix picks one."""

    path: Path
    format: str | None = None
    precision: str = FLOAT32
    language: str = "en"  # of a spaCy pipeline
    underscores: bool = False  # whether `_` replaces white space within a word

    @property
    def is_ours(self) -> bool:
        """Whether it is in our own format, which loses nothing."""
        return not self.format and plain_suffix(self.path) == model_file.SUFFIX

    @property
    def files(self) -> list[Path]:
        """The files that make up the export, apart from a card that lies beside it."""
        return self._writer.files

    @property
    def targets(self) -> list[guard.Target]:
        """All that is written, for the guard."""
        return self._writer.targets

    def check(self, inputs: Sequence[guard.Input] = ()) -> None:
        """Refuse what is wrong whatever the vectors, so that no training is spent in vain."""
        given = self.format, self.precision, self.language, self.underscores
        settings.check(dict(zip(_RULES, given, strict=True)), _RULES)
        suffixes = [*word2vec.SUFFIXES, model_file.SUFFIX]
        is_compressed = self.path.suffix.lower() in COMPRESSORS
        if not self.format and (plain_suffix(self.path) not in suffixes or (self.is_ours and is_compressed)):
            raise EmbedlabError(
                f"Cannot tell a vector format from {self.path}: end it in {', '.join(suffixes)}, or set "
                "export_format."
            )
        if self.precision != FLOAT32 and not self._writer.has_precisions:
            raise EmbedlabError(f"export_precision={self.precision} is for .safetensors and for model2vec.")
        self._writer.check(inputs)

    def losses(self, embedding: Embedding) -> list[str]:
        """What the embedding was scored with, and the export lacks."""
        return [*lost_precision(self.precision), *self._writer.losses(embedding)]

    def write(
        self, embedding: Embedding, inputs: Sequence[guard.Input] = (), history: History | None = None
    ) -> int:
        """Write it over none of the `inputs`, and say what is lost. Returns the number of words written."""
        self.check(inputs)
        if not np.isfinite(largest(embedding.vectors)):
            raise EmbedlabError(f"{self.path} is not written, since the vectors hold NaN or infinity.")
        if self.underscores:
            embedding = _with_underscores(embedding)
        self._check_words(embedding.words)
        losses = self.losses(embedding)
        self._writer.write(embedding, Description.of(embedding, history, losses))
        if self.path.is_file():
            guard.note_export(self.path, inputs)
        if losses:
            advice = "" if self.is_ours else " A .safetensors export keeps all."
            progress.note(f"{self.path} may score lower, since it lacks {'; '.join(losses)}.{advice}")
        return len(embedding)

    @property
    def _writer(self) -> Writer:
        by_suffix = model_file.ModelFileWriter if self.is_ours else word2vec.Word2VecWriter
        return _WRITERS.get(self.format or "", by_suffix)(self.path, self.precision, self.language)

    def _check_words(self, words: Sequence[str]) -> None:
        holds_spaces = self._writer.holds_spaces
        for word in words:
            if not word or (4 * len(word) > MAX_KEY and len(word.encode()) > MAX_KEY):
                raise EmbedlabError(
                    f"{self.path} cannot hold the word {word[:40]!r}: a key has 1 to {MAX_KEY:,} bytes."
                )
            if not holds_spaces and _SEPARATOR.search(word):
                raise EmbedlabError(
                    f"{self.path} cannot hold the word {word!r}, which has white space in it: use "
                    ".safetensors, or set underscores=true to write _ for it."
                )


def _with_underscores(embedding: Embedding) -> Embedding:
    """The embedding with `_` for white space in its words. Of two that become equal, the first stays."""
    rows: dict[str, int] = {}
    for row, word in enumerate(embedding.words):
        rows.setdefault(_SEPARATOR.sub("_", word), row)
    return replace(embedding, words=list(rows), vectors=embedding.vectors[list(rows.values())])
