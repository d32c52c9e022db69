"""From what the user typed to files: a file, a folder, a glob, or members of a zip archive."""

import fnmatch
import glob
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from embedlab.errors import EmbedlabError, MissingFileError
from embedlab.formats.source import InputFile, is_hidden, zip_members
from embedlab.system import guard
from embedlab.system.files import expand, identity, real


def find_files(pattern: str | Path) -> list[Path]:
    """The file itself, all the files below a folder, or the matches of a glob, in name order."""
    path = _split_at_archive(expand(pattern))[0]
    matches = [path] if path.exists() else _matches(path)
    if not matches:
        raise MissingFileError(path)
    found: list[Path] = []
    for match in matches:
        if match.is_dir():
            found += files_below(match)
        else:
            found.append(match)
    if not found:
        raise EmbedlabError(f"{path} holds no files.")
    return [require_file(file) for file in dict.fromkeys(found)]


def files_below(folder: Path) -> list[Path]:
    """The files below a folder that are not hidden, in name order.

    Links are followed, but no folder is entered twice.
    """
    found, seen = [], {folder.resolve()}
    for parent, folders, names in os.walk(folder, followlinks=True):
        found += [Path(parent, name) for name in names if not is_hidden(Path(name))]
        for name in sorted(folders, key=lambda name: (Path(parent, name).is_symlink(), name)):
            resolved = Path(parent, name).resolve()
            if is_hidden(Path(name)) or resolved in seen:
                folders.remove(name)
            else:
                seen.add(resolved)
    return sorted(found)


def find_sources(pattern: str | Path, encoding: str = "utf-8", key: str | None = None) -> list[InputFile]:
    """The sources that a pattern names, as `find_files` finds them, but with a zip archive as a folder.

    `a.zip/b/*.txt` names some of its members. `key` is the setting of the encoding, for messages.
    """
    inside = _split_at_archive(expand(pattern))[1]
    sources = []
    for file in find_files(pattern):
        members = zip_members(file)
        if members is None or (len(members) == 1 and not inside):
            sources.append(InputFile(file, None, encoding, key))
            continue
        chosen = [m for m in members if not inside or f"{m}/".startswith(f"{inside}/")]
        chosen = chosen or fnmatch.filter(members, inside)
        if not chosen:
            raise EmbedlabError(f"{file} holds no {inside or 'files'}.")
        sources += [InputFile(file, member, encoding, key) for member in chosen]
    return sources


def find_one(pattern: str | Path, encoding: str = "utf-8", key: str | None = None) -> InputFile:
    """The source that a pattern names. Several are an error."""
    first, *others = find_sources(pattern, encoding, key)
    if others:
        raise EmbedlabError(
            f"{pattern} holds {1 + len(others):,} files: name one of them, as in {first.name}."
        )
    return first


def require_file(path: Path) -> Path:
    """The path, if it is a regular file.

    Inputs are hashed and then read, so a pipe, which can be read only once, will not do.
    """
    if not path.exists():
        raise MissingFileError(path)
    if not path.is_file():
        raise EmbedlabError(f"{path} is not a regular file.")
    return path


@dataclass(frozen=True)
class InputPattern:
    """The files that a setting names for reading, as the guard sees them. They need not exist."""

    key: str
    pattern: str
    base: Path  # the working folder
    shared: bool = False

    def __str__(self) -> str:
        shown = Path(self.pattern).parents[1] if self.key == "store" else self.pattern
        return f"{shown} ({self.key})"

    def files(self, *, below: bool) -> Iterator[Path]:
        """The paths that match, and with `below` the files in each folder in its place."""
        for match in self._found():
            if below and match.is_dir():
                yield from files_below(match)
            else:
                yield match

    def would_read(self, paths: Sequence[Path]) -> Path | None:
        """The first of the paths that lies in one of the pattern's folders or matches its glob, or None."""
        starts: dict[object, list[tuple[str, ...]]] = {}
        for folder, rest in self._starts():
            starts.setdefault(identity(folder), []).append(rest)
        for path in paths:
            for place in real(path), real(path.parent) / path.name:
                for parent in place.parents:
                    names = place.relative_to(parent).parts
                    if any(_fits(names, rest) for rest in starts.get(identity(parent), ())):
                        return path
        return None

    def _found(self) -> list[Path]:
        """The pattern as a path, and after it the matches of a glob."""
        path = _split_at_archive(self.base / expand(self.pattern))[0]
        return [path] if path.exists() else [path, *_matches(path)]

    def _starts(self) -> Iterator[tuple[Path, tuple[str, ...]]]:
        """The folders that are read, each with the part of the glob that a path below it has to match."""
        path, *matches = self._found()
        for match in path, *matches:
            # Some of its folders may be links to elsewhere. No entry of the store has folders.
            below = files_below(match) if match.is_dir() and not (self.shared or self.key == "store") else []
            yield from ((folder, ()) for folder in {match, *(file.parent for file in below)})
        if path.exists():
            return
        for parent in path.parents:
            rest = path.relative_to(parent).parts
            if parent.is_dir():
                yield parent, rest
                break
            yield from ((folder, rest) for folder in _matches(parent))


@contextmanager
def naming_the_setting(inputs: Sequence[InputPattern]) -> Iterator[None]:
    """A block in which the error for a missing file names its setting, and any file of a like name."""
    try:
        yield
    except MissingFileError as error:
        path = error.path
        given = (one for one in inputs if real(one.base / expand(one.pattern)).is_relative_to(real(path)))
        key = next((one.key for one in given), None)
        if not key:
            raise
        near = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], 1, 0.7)
        question = f" Did you mean {path.with_name(near[0])}?" if near else ""
        raise EmbedlabError(f"{path} does not exist: check {key}.{question}") from None


def check_writable(path: Path, inputs: Iterable[guard.Input] = ()) -> None:
    """Raise an error if the path that the user gave to `export` may not be written."""
    guard.check([guard.Target(path, "export", named=True)], inputs)


def _fits(names: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether a glob's parts match the path of those names, or a folder above it."""
    if not parts:
        return True
    if parts[0] == "**":
        return any(_fits(names[skipped:], parts[1:]) for skipped in range(len(names) + 1))
    return bool(names) and fnmatch.fnmatch(names[0], parts[0]) and _fits(names[1:], parts[1:])


def _matches(path: Path) -> list[Path]:
    """The paths that match a glob.

    The folders that exist are taken as written, though their names may hold brackets.
    """
    root = next((parent for parent in path.parents if parent.is_dir()), Path())
    names = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return sorted(root / name for name in names)


def _split_at_archive(path: Path) -> tuple[Path, str]:
    """The zip archive that a path leads into and the rest of the path, or else the path and nothing."""
    for parent in path.parents:
        if parent.is_file() and zipfile.is_zipfile(parent):
            return parent, path.relative_to(parent).as_posix()
    return path, ""
