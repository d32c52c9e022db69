"""What the writer of any format does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from embedlab.errors import EmbedlabError
from embedlab.export.card import Description
from embedlab.formats.paths import check_writable
from embedlab.inference.embedding import Embedding
from embedlab.inference.pooling import SIF
from embedlab.system import guard
from embedlab.system.files import locked

_LOCK = ".embedlab-lock"
_MARKERS = {"model2vec": "model.safetensors", "spacy": "config.cfg"}  # a folder loads only with that file


@dataclass(frozen=True)
class Writer(ABC):
    """A format that is one file, at the very path that the user gave."""

    has_precisions: ClassVar[bool] = False  # whether it can hold float16 and int8
    holds_spaces: ClassVar[bool] = True  # whether a word may have white space in it

    path: Path
    precision: str
    language: str  # of a spaCy pipeline

    @property
    def files(self) -> list[Path]:
        """The files that make up the export, apart from a card that lies beside it."""
        return [self.path]

    @property
    def targets(self) -> list[guard.Target]:
        """All that is written, for the guard."""
        return [guard.Target(self.path, "export", named=True)]

    def check(self, inputs: Sequence[guard.Input]) -> None:
        """Refuse an export that could not be written, or only over something that must stay."""
        guard.check(self.targets, inputs)

    def losses(self, embedding: Embedding) -> list[str]:
        """What the embedding was scored with and the format cannot hold. By default it holds only words."""
        return [*lost_unseen(embedding), *lost_pooling(embedding)]

    @abstractmethod
    def write(self, embedding: Embedding, description: Description) -> None: ...


class FolderWriter(Writer):
    """A format that is a folder, in which a file is replaced only if it is an earlier export's."""

    format: ClassVar[str]
    other_files: ClassVar[Sequence[str]]  # besides its marker

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in (_MARKERS[self.format], *self.other_files)]

    @property
    def targets(self) -> list[guard.Target]:
        return [guard.Target(path, "export") for path in self.files]

    def check(self, inputs: Sequence[guard.Input]) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise EmbedlabError(f"export_format={self.format} writes a folder, and {self.path} is a file.")
        check_writable(self.files[0], inputs)
        self._refuse_other_formats()
        super().check(inputs)

    def write(self, embedding: Embedding, description: Description) -> None:
        """Replace the export's files together, one export at a time. The folder's other files stay."""
        by_name = self.contents(embedding, description)
        contents = {
            target: by_name.get(target.path.relative_to(self.path).as_posix()) for target in self.targets
        }
        with locked(self.path / _LOCK, f"writing {self.path}"):
            self._refuse_other_formats()
            guard.write_together(contents, self.path)

    @abstractmethod
    def contents(self, embedding: Embedding, description: Description) -> dict[str, bytes]:
        """The bytes of each file, by its path within the folder."""

    def _refuse_other_formats(self) -> None:
        for format, marker in _MARKERS.items():
            if format != self.format and (self.path / marker).exists():
                raise EmbedlabError(f"{self.path} has {marker}, of another format: give another folder.")


def lost_unseen(embedding: Embedding) -> list[str]:
    """The loss, if any, in a format without n-grams."""
    return ["vectors for unseen words"] if embedding.unseen else []


def lost_pooling(embedding: Embedding) -> list[str]:
    """The loss, if any, in a format without weights for words."""
    return ["pooling by frequency"] if embedding.pooling_by().weighting == SIF else []
