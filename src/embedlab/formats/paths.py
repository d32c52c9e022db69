"""From what the user typed to files: a file, a folder, a glob, or members of a zip archive."""

import fnmatch
import glob
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from embedlab.errors import EmbedlabError
from embedlab.formats.source import InputFile, is_hidden, zip_members
from embedlab.system import guard
from embedlab.system.files import expand, identity, real


def find_files(pattern: str | Path) -> list[Path]:
    """The file itself, all the files below a folder, or the matches of a glob, in name order."""
    path = _split_at_archive(expand(pattern))[0]
    matches = [path] if path.exists() else _matches(path)
    if not matches:
        raise EmbedlabError(f"{path} does not exist.")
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
    """Those that are not hidden, in name order. Links are followed, but no folder is entered twice."""
    found, seen = [], {folder.resolve()}
    for parent, folders, names in os.walk(folder, followlinks=True):
        found += [Path(parent, name) for name in names if not is_hidden(Path(name))]
        for name in sorted(folders, key=lambda name: (Path(parent, name).is_symlink(), name)):
            if is_hidden(Path(name)) or (real := Path(parent, name).resolve()) in seen:
                folders.remove(name)
            else:
                seen.add(real)
    return sorted(found)


def find_sources(pattern: str | Path, encoding: str = "utf-8", key: str | None = None) -> list[InputFile]:
    """The same, but a zip archive counts as a folder: `a.zip/b/*.txt` names some of its members."""
    inside = _split_at_archive(expand(pattern))[1]
    sources = []
    for file in find_files(pattern):
        members = zip_members(file)
        if members is None or (len(members) == 1 and not inside):
            sources.append(InputFile(file, None, encoding, key))
            continue
        chosen = [m for m in members if not inside or f"{m}/".startswith(f"{inside}/")]
        if not (chosen := chosen or fnmatch.filter(members, inside)):
            raise EmbedlabError(f"{file} holds no {inside or 'files'}.")
        sources += [InputFile(file, member, encoding, key) for member in chosen]
    return sources


def find_one(pattern: str | Path, encoding: str = "utf-8", key: str | None = None) -> InputFile:
    first, *others = find_sources(pattern, encoding, key)
    if others:
        raise EmbedlabError(
            f"{pattern} holds {1 + len(others):,} files: name one of them, as in {first.name}."
        )
    return first


def require_file(path: Path) -> Path:
    """Inputs are hashed and then read, so a pipe, which can be read only once, will not do."""
    if not path.is_file():
        raise EmbedlabError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
    return path


@dataclass(frozen=True)
class InputPattern:
    """What a setting names for reading, as the guard sees it. It need not exist, or be readable."""

    key: str
    pattern: str
    base: Path  # the working folder
    shared: bool = False

    def __str__(self) -> str:
        shown = Path(self.pattern).parents[1] if self.key == "store" else self.pattern
        return f"{shown} ({self.key})"

    def files(self, *, below: bool) -> Iterator[Path]:
        for match in self._found():
            yield from files_below(match) if below and match.is_dir() else [match]

    def would_read(self, paths: Sequence[Path]) -> Path | None:
        """By lying in one of its folders, or by matching its glob."""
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
        path = _split_at_archive(self.base / expand(self.pattern))[0]
        return [path] if path.exists() else [path, *_matches(path)]

    def _starts(self) -> Iterator[tuple[Path, tuple[str, ...]]]:
        """Folders, each with the part of the glob that a path below it has to match."""
        path, *matches = self._found()
        for match in path, *matches:
            # Some of its folders may be links to elsewhere. No entry of the store has folders.
            below = files_below(match) if match.is_dir() and not (self.shared or self.key == "store") else []
            yield from ((folder, ()) for folder in {match, *(file.parent for file in below)})
        for parent in () if path.exists() else path.parents:
            rest = path.relative_to(parent).parts
            if parent.is_dir():
                yield parent, rest
                break
            yield from ((folder, rest) for folder in _matches(parent))


def check_writable(path: Path, inputs: Iterable[guard.Input] = ()) -> None:
    """For the very path that the user gave to `export`."""
    guard.check([guard.Target(path, "export", named=True)], inputs)


def _fits(names: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether a glob's parts match the path of those names, or a folder above it."""
    if not parts:
        return True
    if parts[0] == "**":
        return any(_fits(names[skipped:], parts[1:]) for skipped in range(len(names) + 1))
    return bool(names) and fnmatch.fnmatch(names[0], parts[0]) and _fits(names[1:], parts[1:])


def _matches(path: Path) -> list[Path]:
    """The folders that exist are taken as written, though their names may hold brackets."""
    root = next((parent for parent in path.parents if parent.is_dir()), Path())
    names = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return sorted(root / name for name in names)


def _split_at_archive(path: Path) -> tuple[Path, str]:
    for parent in path.parents:
        if parent.is_file() and zipfile.is_zipfile(parent):
            return parent, path.relative_to(parent).as_posix()
    return path, ""
