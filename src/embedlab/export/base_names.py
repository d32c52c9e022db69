"""An export names the user's files by their base names, since their folders tell of people and projects."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from embedlab.system import hub

_OF_A_TASK = "texts of "  # before the path, in the name of a corpus
_LISTED = re.compile(r"'((?:\\.|[^'\\])*)'|\"((?:\\.|[^\"\\])*)\"|([^\[\],]+)")
_OF_THE_MACHINE = re.compile(r"[+~]*(store|data_dir|hydra|logger)\b")
_OF_VECTORS = re.compile(r"teacher|embedding|also|\.init")
_FREE_TEXT = re.compile(r"teacher_prompts|\.field|_column|missing_labels")


def base_name(path: str, *, may_be_a_model: bool = False) -> str:
    """The last part of a path. A model's name on the Hub stays whole: it is public, and says who made it."""
    return path if may_be_a_model and hub.is_model_name(path) else PurePath(path).name or path


def with_base_names(provenance: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a provenance with base names for its paths, and without the history of any earlier export."""

    def copied(value: Any, key: str) -> Any:
        if isinstance(value, Mapping):
            return with_base_names(value)
        if isinstance(value, list | tuple):
            return [copied(item, key) for item in value]
        if not isinstance(value, str) or key == "warnings":
            return value
        if key in ("teacher", "init") or provenance.get("file_format") == "model2vec":
            return base_name(value, may_be_a_model=True)
        title = _OF_A_TASK if value.startswith(_OF_A_TASK) else ""
        return title + " + ".join(map(base_name, value.removeprefix(title).split(" + ")))

    return {key: copied(value, key) for key, value in provenance.items() if key != "history"}


def shareable_arguments(arguments: Sequence[str]) -> list[str]:
    """A command's arguments with base names, and without those that only say where things are kept."""
    return [_shareable(argument) for argument in arguments if not _OF_THE_MACHINE.match(argument)]


def _shareable(argument: str) -> str:
    key, equals, value = argument.partition("=")
    if _FREE_TEXT.search(key):
        return argument
    shortened = partial(base_name, may_be_a_model=bool(_OF_VECTORS.search(key)))

    def item(match: re.Match[str]) -> str:
        path = next(group for group in match.groups() if group is not None)
        return match[0].replace(path, shortened(path))

    is_listed = value.startswith(("[", "{", "'", '"'))
    return key + equals + (_LISTED.sub(item, value) if is_listed else shortened(value))
