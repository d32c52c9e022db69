"""A Parquet table as JSON Lines, so that every reader of records reads it. A line's number is its row's."""

import io
import json
from collections.abc import Iterator
from importlib.util import find_spec
from typing import IO, Any

from embedlab.errors import EmbedlabError
from embedlab.formats.ahead import BlockFile

MAGIC = b"PAR1"

_ROWS_AT_A_TIME = 1024


def as_json_lines(file: IO[bytes], name: object) -> IO[bytes]:
    """A stream of JSON Lines with the rows of the Parquet file. `name` is for messages."""
    if not find_spec("pyarrow"):
        raise EmbedlabError(f"{name} is a Parquet table: install embedlab with its extra `parquet`.")
    return io.BufferedReader(BlockFile(_lines(file)))


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file)
    names = _class_names(table.schema_arrow.metadata or {})
    for batch in table.iter_batches(_ROWS_AT_A_TIME, use_threads=False):
        for row in batch.to_pylist():
            row |= {column: _named(row[column], names[column]) for column in names.keys() & row.keys()}
            yield json.dumps(row, default=_plain).encode() + b"\n"


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The class names of each column that has some.

    Hugging Face's data sets hold labels and tags as numbers, and their names in the metadata.
    """
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    kinds = {name: kind.get("feature", kind) for name, kind in features.items() if isinstance(kind, dict)}
    return {column: kind["names"] for column, kind in kinds.items() if "names" in kind}


def _named(value: Any, names: list[str]) -> Any:
    """The value with each class number replaced by its name.

    A number without a name stays, as the -1 of a row that has no label does.
    """
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value


def _plain(value: object) -> str:
    """A string for a value that JSON has no type for. Some writers store text as bytes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
