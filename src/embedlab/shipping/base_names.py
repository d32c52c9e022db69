"""An export names the user's files by their base names, since their folders tell of people and projects."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from embedlab import hub

_TITLE = re.compile(r"(texts of )?(.*)", re.DOTALL)
_LISTED = re.compile(r"'((?:\\.|[^'\\])*)'|\"((?:\\.|[^\"\\])*)\"|([^\[\],]+)")
_OF_THE_MACHINE = re.compile(r"[+~]*(store|data_dir|hydra|logger)\b")


def base_name(path: str) -> str:
    """A model's name on the Hub stays whole, since it is public and says who made it."""
    return path if hub.is_model_name(path) else PurePath(path).name or path


def with_base_names(value: Any, key: str = "") -> Any:
    """A copy of an embedding's provenance. That of an export which it was read from loses its history."""
    if isinstance(value, Mapping):
        kept = (name for name in value if name != "history")
        return {name: with_base_names(value[name], name) for name in kept}
    if isinstance(value, list | tuple):
        return [with_base_names(item, key) for item in value]
    if not isinstance(value, str) or key == "warnings" or not re.search(r"[/\\]", value):
        return value
    title = _TITLE.fullmatch(value)
    assert title
    return (title[1] or "") + " + ".join(map(base_name, title[2].split(" + ")))


def shareable_arguments(arguments: Sequence[str]) -> list[str]:
    """A command's arguments with base names, and without those that only say where things are kept."""

    def item(match: re.Match[str]) -> str:
        path = next(group for group in match.groups() if group is not None)
        return match[0].replace(path, base_name(path))

    shareable = []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not _OF_THE_MACHINE.match(key):
            is_listed = value.startswith(("[", "{", "'", '"'))
            shareable.append(key + equals + (_LISTED.sub(item, value) if is_listed else base_name(value)))
    return shareable
