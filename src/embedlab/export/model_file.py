"""Writing our own .safetensors file, which holds all that was scored. inference/model_file.py reads it."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from embedlab.errors import EmbedlabError
from embedlab.export.card import Description, History
from embedlab.export.precision import FLOAT32, lost_precision, narrowed
from embedlab.export.writer import Writer
from embedlab.formats.vectors.values import largest
from embedlab.inference.embedding import Embedding
from embedlab.inference.model_file import FORMAT, LOOKUP, Contents
from embedlab.inference.predictor import P, Parts, Predictor
from embedlab.inference.tensors import Tensors, from_strings, widened
from embedlab.inference.unseen_tensors import from_tensors, to_tensors
from embedlab.system.files import writing

SUFFIX = ".safetensors"


class ModelFileWriter(Writer):
    has_precisions = True

    def losses(self, embedding: Embedding) -> list[str]:
        return []

    def write(self, embedding: Embedding, description: Description) -> None:
        _write(self.path, tensors_of(embedding), _records(embedding, description), self.precision)


def write_predictor(predictor: Predictor, path: Path, history: History, precision: str = FLOAT32) -> None:
    """Write the predictor's embedding, if it has one, as an export, and add the predictor's own parts."""
    _write(path, *_of_predictor(predictor, history, precision), precision)


def size_of_predictor(predictor: Predictor, precision: str) -> int:
    """The bytes of its file, but for the scores and the command in its card."""
    tensors, records = _of_predictor(predictor, None, precision)
    return _size(narrowed(tensors, precision), records)


def _of_predictor(
    predictor: Predictor, history: History | None, precision: str
) -> tuple[Tensors, dict[str, Any]]:
    """The arrays and the records of a predictor's file."""
    embedding = predictor.embedding
    record, own = predictor.parts()
    records: dict[str, Any] = {predictor.kind: record}
    tensors = {f"{predictor.kind}.{name}": values for name, values in own.items()}
    if embedding is not None:
        records |= _records(embedding, Description.of(embedding, history, lost_precision(precision)))
        tensors |= tensors_of(embedding)
    return tensors, records


def as_saved(predictor: P, precision: str) -> P:
    """The predictor that a file of that precision would give back, which runs on inference's code alone."""
    record, own = predictor.parts()
    embedding = predictor.embedding
    if embedding is not None:
        arrays = {"vectors": embedding.vectors, **(to_tensors(embedding.unseen) if embedding.unseen else {})}
        arrays = widened(narrowed(arrays, precision))
        unseen = from_tensors(arrays) if embedding.unseen else None
        contents = Contents(
            embedding.words, arrays["vectors"], unseen, embedding.provenance, embedding.pooling_by()
        )
        embedding = Embedding.of(contents, predictor.kind)
    return predictor.of(embedding, Parts(record, widened(narrowed(own, precision))))


def size_of(embedding: Embedding, history: History | None = None) -> int:
    """The bytes of its export in float32, but for a few digits of the header. No array is copied."""
    return _size(tensors_of(embedding), _records(embedding, Description.of(embedding, history)))


def _size(tensors: Tensors, records: Mapping[str, Any]) -> int:
    metadata = _metadata(records, FLOAT32)
    header = safetensors.numpy.save(
        {name: np.atleast_1d(rows)[:0] for name, rows in tensors.items()}, metadata
    )
    return len(header) + sum(rows.nbytes for rows in tensors.values())


def tensors_of(embedding: Embedding) -> Tensors:
    """The embedding's arrays."""
    unseen = to_tensors(embedding.unseen) if embedding.unseen else {}
    return {
        "vectors": np.ascontiguousarray(embedding.vectors),
        "words": from_strings(embedding.words),
        **unseen,
    }


def _records(embedding: Embedding, description: Description) -> dict[str, Any]:
    return {
        "provenance": description.provenance,
        "pooling": asdict(embedding.pooling_by()),
        "lookup": LOOKUP,
        "card": description.card,
        "scoring": dict(description.scoring),
    }


def _metadata(records: Mapping[str, Any], precision: str) -> dict[str, str]:
    """The header's metadata. A file in float32 keeps to format 1, which every release can read."""
    metadata = {name: json.dumps(record, default=str) for name, record in records.items()}
    return metadata | {"format": str(1 if precision == FLOAT32 else FORMAT)}


def _write(path: Path, tensors: Tensors, records: Mapping[str, Any], precision: str) -> None:
    if not np.isfinite(largest(*tensors.values())):
        raise EmbedlabError(f"{path} is not written, since the vectors hold NaN or infinity.")
    content = safetensors.numpy.save(narrowed(tensors, precision), _metadata(records, precision))
    with writing(path) as file:
        file.write(content)
