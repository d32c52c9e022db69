"""The records of a JSON file: JSON Lines, or one array as Label Studio and pandas write it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import InputFile, OnRead, ignore_progress
from embedlab.formats.tables.dialect import Row
from embedlab.inference.tokeniser import clean
from embedlab.system import progress

_ARRAY = re.compile(r'\s*\[\s*(\{\s*"[^"\n]*"\s*:|\[\s*"(\\.|[^"\\])*"\s*,\s*\{)')
_BETWEEN = re.compile(r"\s*([\[,\]]?)\s*")
_ANSWERS = {"accept", "reject", "ignore"}
_RECORDS_TO_JUDGE = _MOST_FIELDS = 1000


class Listed(str):
    """The cell of a JSON list. As a text it is the list's tokens, and as a label its `items` count."""

    items: list[str]

    @classmethod
    def of(cls, items: list[str]) -> "Listed":
        cell = cls(" ".join(items))
        cell.items = items
        return cell


def is_json(source: InputFile, start: str) -> bool:
    """Whether the file, which begins with `start`, is JSON Lines or one array of records."""
    return bool(_ARRAY.match(start)) or is_jsonl(source, start)


def is_jsonl(source: InputFile, start: str) -> bool:
    """Whether the file is JSON Lines, by its suffix or its `start`. One JSON array is an error."""
    if re.match(r'\s*\[\s*(\{\s*"[^"\n]*"\s*:|"[^\n]*"\s*,\s*")', start):
        raise EmbedlabError(
            f"{source} is one JSON array, not JSON Lines: give a record a line, as `jq -c '.[]'` does."
        )
    return source.has_suffix(".jsonl", ".ndjson") or bool(re.match(r'\s*\{\s*"[^"\n]*"\s*:', start))


def read_json_lines(source: InputFile, on_read: OnRead = ignore_progress) -> Iterator[tuple[int, Any]]:
    """The values of JSON Lines, each after the number of its line."""
    for number, line in source.lines(on_read):
        if not line.strip():
            continue
        try:
            value = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            cause = f"JSON Lines has a whole record on each line ({getattr(error, 'msg', 'it is too large')})"
            raise FormatError(source, number, cause) from None
        yield number, value


def read_json_records(source: InputFile) -> Iterator[tuple[int, Any]]:
    """Each record of JSON Lines or of an array, after the number of the line on which it begins."""
    return _of_array(source) if _ARRAY.match(source.start()) else read_json_lines(source)


def read_json_table(source: InputFile) -> tuple[list[str], list[Row]]:
    """The names of the records' fields, and a row for each record. `a.b` names a field inside another."""
    records: list[tuple[int, dict[str, str]]] = []
    for line, record in read_json_records(source):
        if not isinstance(record, dict):
            raise FormatError(source, line, "a record needs named fields, in braces")
        if is_of_label_studio(record):
            values = label_studio_values(record) or ()
            choices = [choice for value in values for choice in value.get("choices", ())]
            record = {**record["data"], "label": choices}
        records.append((line, dict(fields_of(record))))
    fields = dict.fromkeys(name for _, record in records[:_RECORDS_TO_JUDGE] for name in record)
    names = list(fields)[:_MOST_FIELDS]
    return names, [Row(line, [record.get(name, "") for name in names], "") for line, record in records]


def label_studio_values(record: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The values that the last annotation of a Label Studio task marks, or None if it has no annotation."""
    annotations = (one for one in record.get("annotations") or () if isinstance(one, dict))
    if not (done := [one for one in annotations if not one.get("was_cancelled")]):
        return None
    values = (result.get("value") for result in done[-1].get("result") or () if isinstance(result, dict))
    return [value for value in values if isinstance(value, dict)]


def is_of_label_studio(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def accepted(source: InputFile, answers: Sequence[tuple[int, object]]) -> list[bool]:
    """For each record, whether it counts, given its line and its field `answer`.

    Prodigy exports the records that were rejected or ignored too.
    """
    given = [str(answer or "").strip().lower() for _, answer in answers]
    if 2 * sum(answer in _ANSWERS for answer in given) <= sum(map(bool, given)):  # it has another meaning
        return [True] * len(answers)
    for (line, _), answer in zip(answers, given, strict=True):
        if answer and answer not in _ANSWERS:
            raise FormatError(source, line, f"the answer {answer[:40]!r} is not accept, reject or ignore")
    counts = [answer in ("", "accept") for answer in given]
    if not any(counts):
        raise EmbedlabError(f"No record of {source} has the answer `accept`.")
    if left_out := counts.count(False):
        progress.once(
            f"{source}: {left_out:,} of {len(counts):,} records are left out, as rejected or ignored."
        )
    return counts


def _of_array(source: InputFile) -> Iterator[tuple[int, Any]]:
    text = "".join(source.blocks())
    decoder = json.JSONDecoder(strict=False)
    line = 1
    at = counted = 0  # the end of the last record, and the place up to which `line` has counted
    expected = ["["]
    while True:
        between = _BETWEEN.match(text, at)
        assert between
        line += text.count("\n", counted, between.end())
        counted = between.end()
        if between[1] not in expected or (between[1] == "]" and between.end() < len(text)):
            raise FormatError(source, line, "the JSON array is cut short, or something follows its end")
        if between[1] == "]":
            return
        try:
            record, at = decoder.raw_decode(text, between.end())
        except (ValueError, RecursionError) as error:
            cause = f"this is no JSON ({getattr(error, 'msg', 'it is nested too deeply')})"
            raise FormatError(source, getattr(error, "lineno", line), cause) from None
        expected = [",", "]"]
        yield line, record


def fields_of(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The name of each field in lower case, and its value as a table's cell."""
    for name, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from fields_of(value, f"{name}.")
        else:
            yield f"{prefix}{name}".lower(), _cell(value)


def _cell(value: Any) -> str:
    """A JSON value as a table's cell. pandas writes a missing value as NaN, and beside it 1 as 1.0."""
    if isinstance(value, str):
        return clean(value).strip(" \t")
    if isinstance(value, list):
        return Listed.of(list(map(_cell, value)))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value)
