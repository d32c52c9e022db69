"""The records of a task's JSON file: JSON Lines, or one array as Label Studio and pandas write it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats import prose
from embedlab.formats.source import InputFile
from embedlab.system import progress

_ARRAY = re.compile(r'\s*\[\s*(\{\s*"[^"\n]*"\s*:|\[\s*"(\\.|[^"\\])*"\s*,\s*\{)')
_BETWEEN = re.compile(r"\s*([\[,\]]?)\s*")
_ANSWERS = {"accept", "reject", "ignore"}


def is_json(source: InputFile, start: str) -> bool:
    return bool(_ARRAY.match(start)) or prose.is_jsonl(source, start)


def read_json_records(source: InputFile) -> Iterator[tuple[int, Any]]:
    """Each record, after the number of the line on which it begins."""
    return _of_array(source) if _ARRAY.match(source.start()) else prose.read_records(source)


def label_studio_values(record: dict[str, Any]) -> list[dict[str, Any]] | None:
    """What was marked in a task of Label Studio's, by its last annotation. None if it has none."""
    annotations = (one for one in record.get("annotations") or () if isinstance(one, dict))
    if not (done := [one for one in annotations if not one.get("was_cancelled")]):
        return None
    values = (result.get("value") for result in done[-1].get("result") or () if isinstance(result, dict))
    return [value for value in values if isinstance(value, dict)]


def is_of_label_studio(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def accepted(source: InputFile, answers: Sequence[tuple[int, object]]) -> list[bool]:
    """Which records count, given the line and the field `answer` of each. Prodigy exports rejects too."""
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
    text, decoder = "".join(source.blocks()), json.JSONDecoder(strict=False)
    line, counted, at, signs = 1, 0, 0, "["
    while True:
        between = _BETWEEN.match(text, at)
        assert between
        line, counted = line + text.count("\n", counted, between.end()), between.end()
        if not between[1] or between[1] not in signs or (between[1] == "]" and between.end() < len(text)):
            raise FormatError(source, line, "the JSON array is cut short, or something follows its end")
        if between[1] == "]":
            return
        try:
            record, at = decoder.raw_decode(text, between.end())
        except (ValueError, RecursionError) as error:
            cause = f"this is no JSON ({getattr(error, 'msg', 'it is nested too deeply')})"
            raise FormatError(source, getattr(error, "lineno", line), cause) from None
        signs = ",]"
        yield line, record
