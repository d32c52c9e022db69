"""The guard that keeps embedlab from writing over an input, or over a file that it did not make."""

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
    """A file, folder or pattern that a setting names for reading."""

    @property
    def shared(self) -> bool:
        """Whether it is a folder in which users keep their exports too, as data_dir is."""

    def files(self, *, below: bool) -> Iterable[Path]:
        """The paths that the input names, even missing ones, and with `below` the files in its folders."""

    def would_read(self, paths: Sequence[Path]) -> Path | None:
        """One of those paths that the input would take in if there were a file there, or None."""


@dataclass(frozen=True)
class Target:
    """A file that is to be written or deleted, and the setting that puts it there."""

    path: Path
    setting: str
    named: bool = False  # whether the user gave this very path, as to `export`
    ours: bool | None = None  # whether embedlab made the file; None leaves that to the folder's record


in_use: dict[Input, None] = {}
"""The inputs of every Workbench in this process, which `Embedding.save` must not write over."""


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
        if _is_foreign(target):
            raise EmbedlabError(
                f"{target.path} was not made by embedlab, or has been edited since: move it, or give "
                f"{target.setting}= another value."
            )
        if target.named:
            _check_writable(target.path)


def is_ours(path: Path) -> bool:
    """Whether the file is as embedlab left it. An empty one, such as a lock, has nothing to lose."""
    path = real(path.parent) / path.name
    if not path.is_file():
        return False
    return path.stat().st_size == 0 or file_record.matches(path)


def write(target: Target, content: bytes) -> None:
    """Write and record a file. It is checked again, as the user may have put one there since the launch."""
    check([target])
    with replacing(target.path) as partial:
        partial.write_bytes(content)
        file_record.note(target.path, content)


def write_together(files: Mapping[Target, bytes | None], folder: Path) -> None:
    """Write files that only make sense together, in a locked folder. A file whose content is None is removed.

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
    """Delete each of the files that is as embedlab left it."""
    for path in filter(is_ours, paths):
        path.unlink(missing_ok=True)


def note_export(path: Path, inputs: Iterable[Input]) -> None:
    """Record an export that lies among the data sets, so that it can be replaced. Others need no record."""
    if any(source.shared and source.would_read([path]) for source in inputs):
        file_record.note(real(path))


def _is_foreign(target: Target) -> bool:
    """Whether a file that embedlab did not make is in the way. One that the user named may be replaced."""
    if target.ours is not None:
        return not target.ours
    return not target.named and real(target.path).exists() and not is_ours(target.path)


def _first_read(targets: Sequence[Target], inputs: Sequence[Input]) -> tuple[Target, Input] | None:
    """The first target that an input reads, together with that input.

    A folder may hold a great many files, so they are gone through only if a target could be one of them. In a
    shared folder, only a named target is at stake, and only if it is no export that embedlab recorded there.
    """
    if not inputs:
        return None
    by_identity = {identity(target.path): target for target in reversed(targets)}
    existing = {key: target for key, target in by_identity.items() if real(target.path).is_file()}
    unrecorded = {
        key: target
        for key, target in existing.items()
        if target.named and not file_record.matches(real(target.path))
    }
    named = {target.path: target for target in targets if target.named}
    for source in inputs:
        if source.shared:
            at_stake = unrecorded
            files = source.files(below=bool(unrecorded))
        else:
            if named and (path := source.would_read(list(named))):
                return named[path], source
            at_stake = by_identity
            files = source.files(below=bool(existing))
        for file in files:
            if target := at_stake.get(identity(file)):
                return target, source
    return None


def _check_writable(shown: Path) -> None:
    """Refuse a path at which no regular file can be written."""
    path = real(shown)
    if path.is_dir():
        raise EmbedlabError(f"{shown} is a folder: name a file.")
    if shown.exists() and not path.is_file():
        raise EmbedlabError(f"{shown} is not a regular file: name one.")
    folder = next(parent for parent in path.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EmbedlabError(f"Cannot write {shown}: {folder} is not a folder that can be written to.")
