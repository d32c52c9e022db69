"""`check`, which decides for every writer, and the writing and deleting of files that it has allowed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from embedlab.errors import EmbedlabError
from embedlab.system import file_record, interrupts, partials
from embedlab.system.files import identity, real, replacing


class Input(Protocol):
    """What a setting names for reading."""

    @property
    def shared(self) -> bool:
        """Whether it is a folder in which users keep their exports too, as data_dir is."""

    def files(self, *, below: bool) -> Iterable[Path]:
        """What it names, even if that is missing, and with `below` the files in its folders."""

    def would_read(self, paths: Sequence[Path]) -> Path | None:
        """One of those paths that it would take in, if there were a file there."""


@dataclass(frozen=True)
class Target:
    """A file that is to be written or deleted, and the setting that puts it there."""

    path: Path
    setting: str
    named: bool = False  # the user gave this very path, as to `export`
    ours: bool | None = None  # where the writer can tell that itself, and the folder's record cannot


in_use: dict[Input, None] = {}
"""What the workbenches of this process name. To `Embedding.save`, the process is the launch."""


def check(targets: Iterable[Target], inputs: Iterable[Input] = ()) -> None:
    """Refuse to touch a file that is read, or one that is not ours unless the user named that very path."""
    targets = list(dict.fromkeys(targets))
    if found := _first_read(targets, list(dict.fromkeys(inputs))):
        target, source = found
        subject = f"{target.setting}={target.path}" if target.named else f"Making {target.path}"
        raise EmbedlabError(
            f"{subject} would write over or into the input {source}: give {target.setting}= another value."
        )
    for target in targets:
        path = real(target.path)
        if target.ours is False or (
            target.ours is None and not target.named and path.exists() and not is_ours(target.path)
        ):
            raise EmbedlabError(
                f"{target.path} was not made by embedlab, or has been edited since: move it, or give "
                f"{target.setting}= another value."
            )
        if target.named:
            _check_place(target.path, path)


def is_ours(path: Path) -> bool:
    """Whether it is as embedlab left it. An empty file, such as a lock, has nothing to lose."""
    path = real(path.parent) / path.name
    if not path.is_file():
        return False
    if not path.stat().st_size:
        return True
    return file_record.matches(path)


def write(target: Target, content: bytes) -> None:
    """The launch has been checked, but the user may have put a file there since."""
    check([target])
    with replacing(target.path) as partial:
        partial.write_bytes(content)
        file_record.note(target.path, content)


def write_together(files: Mapping[Target, bytes | None], folder: Path) -> None:
    """Files in a locked folder that only make sense with each other. One without content is removed.

    All are on the disk under other names before an old one goes, and all old ones go before a new one takes
    its name. The first file goes first and comes last, so a reader finds the old set, the new or none.
    """
    with ExitStack() as renames:
        check(files)
        for target, content in files.items():
            if content is not None:
                partial = renames.enter_context(replacing(target.path, durable=True))
                partial.write_bytes(content)
                partials.sync(partial)
                file_record.note(target.path, content)
        with interrupts.deferred():
            for target in files:
                real(target.path).unlink(missing_ok=True)
            partials.sync(folder)
            renames.close()


def remove(paths: Iterable[Path]) -> None:
    """Those that are ours. All are judged first, since one may vouch for another."""
    for path in [path for path in paths if is_ours(path)]:
        path.unlink(missing_ok=True)


def note_export(path: Path, inputs: Iterable[Input]) -> None:
    """So that one among the data sets can be exported again. Elsewhere an export needs no record."""
    if any(source.shared and source.would_read([path]) for source in inputs):
        file_record.note(real(path))


def _first_read(targets: Sequence[Target], inputs: Sequence[Input]) -> tuple[Target, Input] | None:
    """A folder may hold a great many files, which are gone through only if a target could be one of them."""
    places = {identity(target.path): target for target in reversed(targets)} if inputs else {}
    there = {place: target for place, target in places.items() if real(target.path).is_file()}
    unrecorded = {place: t for place, t in there.items() if t.named and not file_record.matches(real(t.path))}
    named = {target.path: target for target in targets if target.named}
    for source in inputs:
        if named and not source.shared and (path := source.would_read(list(named))):
            return named[path], source
        at_stake = unrecorded if source.shared else places
        for file in source.files(below=bool(unrecorded if source.shared else there)):
            if target := at_stake.get(identity(file)):
                return target, source
    return None


def _check_place(shown: Path, path: Path) -> None:
    if path.is_dir():
        raise EmbedlabError(f"{shown} is a folder: name a file.")
    if shown.exists() and not path.is_file():
        raise EmbedlabError(f"{shown} is not a regular file: name one.")
    folder = next(parent for parent in path.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EmbedlabError(f"Cannot write {shown}: {folder} is not a folder that can be written to.")
