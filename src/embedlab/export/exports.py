"""An export in any format: where it may go, writing it, and what the format cannot hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

import numpy as np

from embedlab import settings
from embedlab.errors import EmbedlabError
from embedlab.export import buckets, model2vec, spacy
from embedlab.export.card import MARK
from embedlab.formats.paths import check_writable
from embedlab.formats.vectors import fasttext as fasttext_bin
from embedlab.formats.vectors import write
from embedlab.formats.vectors.export import Contents
from embedlab.formats.vectors.tensors import FLOAT32, PRECISIONS
from embedlab.formats.vectors.values import largest
from embedlab.inference.folding import keeps_case
from embedlab.inference.pieces import Pieces
from embedlab.inference.pooling import SIF
from embedlab.inference.unseen import made
from embedlab.settings import NAME, SWITCH, one_of, or_null
from embedlab.system import guard
from embedlab.system.files import COMPRESSORS, locked, plain_suffix, writing

FORMATS = MODEL2VEC, SPACY, FASTTEXT = "model2vec", "spacy", "fasttext"
_OURS = ".safetensors"
_LOCK = ".embedlab-lock"


@dataclass(frozen=True)
class Export:
    """Without a `format`, the path's suffix picks one."""

    rules: ClassVar = {
        "export_format": or_null(one_of(*FORMATS)),
        "export_precision": one_of(*PRECISIONS),
        "export_language": NAME,
        "underscores": SWITCH,
    }

    path: Path
    format: str | None = None
    precision: str = FLOAT32
    language: str = "en"  # of a spaCy pipeline
    underscores: bool = False

    @property
    def is_ours(self) -> bool:
        return not self.format and plain_suffix(self.path) == _OURS

    @property
    def files(self) -> list[Path]:
        """Those that hold the vectors, and all else but a card beside them."""
        names = {MODEL2VEC: model2vec.FILES, SPACY: spacy.FILES}.get(self.format or "", [""])
        return [self.path / name for name in names]

    @property
    def targets(self) -> list[guard.Target]:
        """In a folder, a file is replaced only if it is an earlier export's."""
        if self.format in (MODEL2VEC, SPACY):
            return [guard.Target(path, "export") for path in self.files]
        card = [guard.Target(self._card, "export", ours=self._may_write_card())] * (self.format == FASTTEXT)
        return [guard.Target(self.path, "export", named=True), *card]

    def check(self, inputs: Sequence[guard.Input] = ()) -> None:
        """What can be known before there are vectors to write, so that no training is spent in vain."""
        given = self.format, self.precision, self.language, self.underscores
        settings.check(dict(zip(self.rules, given, strict=True)), self.rules)
        suffixes, is_compressed = [*write.WRITERS, _OURS], self.path.suffix.lower() in COMPRESSORS
        if not self.format and (plain_suffix(self.path) not in suffixes or (self.is_ours and is_compressed)):
            raise EmbedlabError(
                f"Cannot tell a vector format from {self.path}: end it in {', '.join(suffixes)}, or set "
                "export_format."
            )
        if self.precision != FLOAT32 and not (self.is_ours or self.format == MODEL2VEC):
            raise EmbedlabError(f"export_precision={self.precision} is for .safetensors and for model2vec.")
        if self.format == SPACY:
            if not find_spec("spacy"):
                raise EmbedlabError(
                    "export_format=spacy needs spaCy: install embedlab with its extra `parse`."
                )
            spacy.blank(self.language)
        if self.format in (MODEL2VEC, SPACY):
            if self.path.exists() and not self.path.is_dir():
                raise EmbedlabError(
                    f"export_format={self.format} writes a folder, and {self.path} is a file."
                )
            check_writable(self.files[0], inputs)
            self._check_format_of_folder()
        guard.check(self.targets, inputs)

    def write(self, contents: Contents, inputs: Sequence[guard.Input] = ()) -> int:
        """Returns the number of words."""
        self.check(inputs)
        keeps_unseen = self.is_ours or self.format in (FASTTEXT, MODEL2VEC)
        contents = contents._replace(unseen=contents.unseen if keeps_unseen else None)
        arrays = contents.tensors().values() if self.is_ours else [contents.vectors]
        if not np.isfinite(largest(*arrays)):
            raise EmbedlabError(f"{self.path} is not written, since the vectors hold NaN or infinity.")
        contents = write.with_fit_words(
            contents, self.path, self.underscores, spaces=bool(self.format or self.is_ours)
        )
        if self.format == MODEL2VEC:
            self._write_folder(model2vec.files(contents, self.precision))
        elif self.format == SPACY:
            self._write_folder(spacy.files(contents, self.language))
        else:
            self._write_file(contents)
            guard.note_export(self.path, inputs)
        return len(contents.words)

    def losses(self, contents: Contents) -> list[str]:
        """What was scored, and is not in the export."""
        lost = ["the precision of float32"] * (self.precision != FLOAT32)
        if self.is_ours:
            return lost
        unseen = contents.unseen
        if self.format == MODEL2VEC and isinstance(unseen, Pieces):
            return lost
        if unseen and self.format != FASTTEXT:
            lost.append("vectors for unseen words")
        elif unseen and not buckets.is_exact(made(unseen)):
            lost.append("the exact vectors for unseen words, to which its hashed n-grams are fitted")
        if self.format != MODEL2VEC and contents.records["pooling"]["weighting"] == SIF:
            lost.append("pooling by frequency")
        if self.format == MODEL2VEC:
            lost.append("the tokeniser's rarer rules")
            lost += ["finding a word in any case"] * keeps_case(contents.words)
        elif self.format == FASTTEXT:
            lost.append("tokenising and case folding, which fastText leaves to you")
        return lost

    def _write_folder(self, files: dict[str, bytes]) -> None:
        """One export at a time. Whatever else the folder holds stays."""
        with locked(self.path / _LOCK, f"writing {self.path}"):
            self._check_format_of_folder()
            contents = (files.get(path.relative_to(self.path).as_posix()) for path in self.files)
            guard.write_together(dict(zip(self.targets, contents, strict=True)), self.path)

    def _check_format_of_folder(self) -> None:
        if (other := self.path / (spacy if self.format == MODEL2VEC else model2vec).FILES[0]).exists():
            raise EmbedlabError(f"{self.path} has {other.name}, of another format: give another folder.")

    def _write_file(self, contents: Contents) -> None:
        with writing(self.path) as file:
            if self.is_ours:
                file.write(contents.to_bytes(self.precision))
            elif self.format == FASTTEXT:
                subwords = (
                    buckets.subwords_for(contents.words, made(contents.unseen)) if contents.unseen else None
                )
                fasttext_bin.write_model(file, contents.words, contents.vectors, subwords)
                self._card.unlink(missing_ok=True)  # so that the old card never stands beside the new file
            else:
                write.WRITERS[plain_suffix(self.path)](contents, file)
        if self.format == FASTTEXT:
            with writing(self._card) as file:
                file.write(contents.records["card"].encode(errors="replace"))

    @property
    def _card(self) -> Path:
        return self.path.with_name(f"{self.path.name}.md")

    def _may_write_card(self) -> bool:
        card = self._card
        return not card.exists() or (card.is_file() and card.read_bytes().endswith(MARK.encode()))
