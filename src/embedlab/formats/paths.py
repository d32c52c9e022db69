"""From what the user typed to files: a file, a folder, a glob, or members of a zip archive."""

import fnmatch
import glob
import os
import zipfile
from collections.abc import Iterable
from pathlib import Path

from embedlab.errors import EmbedlabError
from embedlab.files import expand
from embedlab.formats.source import Source, is_hidden, zip_members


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


def find_sources(pattern: str | Path, encoding: str = "utf-8", key: str | None = None) -> list[Source]:
    """The same, but a zip archive counts as a folder: `a.zip/b/*.txt` names some of its members."""
    inside = _split_at_archive(expand(pattern))[1]
    sources = []
    for file in find_files(pattern):
        members = zip_members(file)
        if members is None or (len(members) == 1 and not inside):
            sources.append(Source(file, None, encoding, key))
            continue
        chosen = [m for m in members if not inside or f"{m}/".startswith(f"{inside}/")]
        if not (chosen := chosen or fnmatch.filter(members, inside)):
            raise EmbedlabError(f"{file} holds no {inside or 'files'}.")
        sources += [Source(file, member, encoding, key) for member in chosen]
    return sources


def find_one(pattern: str | Path, encoding: str = "utf-8", key: str | None = None) -> Source:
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


def check_writable(path: Path, inputs: Iterable[str]) -> None:
    """Refuse an export that cannot be written, or that would replace an input or be read as one next time."""
    if path.is_dir():
        raise EmbedlabError(f"{path} is a folder: name a file.")
    for pattern in inputs:
        if any(
            path.resolve().is_relative_to(own.resolve()) for own in (expand(pattern), *find_files(pattern))
        ):
            raise EmbedlabError(
                f"export={path} would write over or into the input {pattern}: choose another."
            )
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EmbedlabError(f"Cannot write {path}: {folder} is not a folder that can be written to.")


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
