"""Files and folders whose names say that they are the train, the dev or the test part of a data set."""

import re
from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path
from typing import TypeVar

from embedlab.errors import EmbedlabError
from embedlab.formats.source import InputFile

T = TypeVar("T")

_NAMES = [
    re.compile(rf"{name}(set|data)?(?![a-z])")
    for name in (
        "train(ing)?",
        "(?<![a-z])(dev|devel|development|val|valid|validation|eval|evaluation|testa)",
        "(?<![a-z])(test|testb|testing)",
    )
]


def relative_names(sources: Sequence[InputFile]) -> list[Path]:
    """The files' names below the folder that they share."""
    root = commonpath(source.name.parent for source in sources)
    return [source.name.relative_to(root) for source in sources]


def split_named(name: str) -> int | None:
    """0 for a file or folder that is named like train, 1 for dev, 2 for test, and otherwise None."""
    matches = [index for index, pattern in enumerate(_NAMES) if pattern.search(name.lower())]
    return matches[0] if len(matches) == 1 else None


def by_name(sources: Sequence[InputFile]) -> list[list[InputFile]] | None:
    """The files of train, dev and test, or None if their names do not divide them.

    The outermost folder, or else the file, that is named like a split decides.
    """
    parts: list[list[InputFile]] = [[], [], []]
    others = []
    for source, name in zip(sources, relative_names(sources), strict=True):
        splits = [split for split in map(split_named, name.parts) if split is not None]
        if splits:
            parts[splits[0]].append(source)
        else:
            others.append(source)
    if not (parts[0] and any(parts[1:])):
        return None
    if others:
        raise EmbedlabError(
            f"{others[0]} lies among files that are named train, dev or test, but is none of them: "
            "give task.train, task.dev and task.test their own files."
        )
    return parts


def given_first(inside: list[list[T]], given: Sequence[list[T]]) -> list[list[T]]:
    """Train, dev and test as found `inside` task.train, but for a dev or test that was `given`."""
    return [inside[0], *(own or found for own, found in zip(given[1:], inside[1:], strict=True))]


def without_held_out(parts: Sequence[list[InputFile]]) -> list[list[InputFile]]:
    """Train, dev and test, without the files of dev and test that train's folder or glob took in."""
    held_out = {source.place for part in parts[1:] for source in part}
    return [[source for source in parts[0] if source.place not in held_out] or parts[0], *parts[1:]]
