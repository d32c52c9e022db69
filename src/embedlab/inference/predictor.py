"""What a tagger, a classifier and a search index have in common: each is one file, with its embedding."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from .embedding import Embedding
from .errors import EmbedlabError
from .model_file import PREDICTORS, ModelFile
from .tensors import Tensors


class Parts(NamedTuple):
    """All of a predictor but its embedding, as a file holds it."""

    record: Mapping[str, Any]  # as JSON
    tensors: Tensors


class Predictor(ABC):
    """A finished model for a task. Using one changes nothing in it, so threads may share it."""

    kind: ClassVar[str]  # one of PREDICTORS: the name of its record, its tensors and its settings
    embedding: Embedding | None

    @classmethod
    @abstractmethod
    def of(cls, embedding: Embedding | None, parts: Parts, path: object = None) -> Self:
        """The predictor with those parts. Raises ValueError if they do not fit together."""

    @abstractmethod
    def parts(self) -> Parts:
        """What `of` needs to make it again."""

    @classmethod
    def load(cls, path: str | Path, *, mmap: bool = False) -> Self:
        """Read the file that a job saved. `mmap` maps it instead, as in `Embedding.load`."""
        file = ModelFile(path, mmap=mmap, wanted=cls.kind)
        embedding = Embedding.of(file.contents(), str(path)) if file.has_vectors else None
        if file.predictor != cls.kind:
            held = PREDICTORS[file.predictor] if file.predictor else "vectors"
            raise EmbedlabError(f"{path} holds {held}, and no {cls.kind}: {cls.kind}.save=FILE writes one.")
        try:
            return cls.of(embedding, Parts(file.records[cls.kind], file.weights(cls.kind)), file.path)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise EmbedlabError(
                f"The {cls.kind} in {path} is damaged ({str(error)[:200]!r}): save it again."
            ) from error


P = TypeVar("P", bound=Predictor)
