"""Which of the files in a store are embedlab's, and so may be deleted."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from embedlab.system.files import read_json
from embedlab.system.partials import is_partial

MANIFEST = "manifest.json"
BUILDING = ".embedlab-building"  # marks the folder of an entry that is not finished
KEY = "[0-9a-f]" * 24  # as a glob and as a regular expression

# For a folder with neither a manifest nor that mark: a damaged entry, a parse, or what 0.1.0 left unfinished.
_KNOWN = re.compile(
    r"(manifest|corpus|words|curves|outcomes)\.json|(counts|tokens|heads|labels|vectors|ngrams)\.npy"
    rf"|predictions\.conll|(tagger|map|unseen)\.safetensors|{KEY}\.(json|conllu)\.gz"
)
_SCRATCH = re.compile(r"\.partial-[0-9a-f]{8}|tmp[a-z0-9_]{8}")
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def manifest(folder: Path) -> dict[str, Any] | None:
    """None unless it has the form of ours."""
    value = _parsed(folder)
    is_ours = isinstance(value, dict) and {"format", "recipe", "facts"} <= value.keys()
    return value if is_ours and isinstance(value.get("files"), dict) else None


def has_foreign_manifest(folder: Path) -> bool:
    """Another program's, rather than a damaged one."""
    value = _parsed(folder)
    return bool(value) and not (isinstance(value, dict) and {"format", "recipe", "facts"} & value.keys())


def is_proof(path: Path) -> bool:
    """Whether only embedlab would have left that under a key, so that the folder around it is a store."""
    if path.is_dir():
        return bool(manifest(path)) or (path / BUILDING).exists()
    with suppress(OSError), path.open("rb") as file:
        head = file.read(100)
        return head == b"" if path.suffix == ".lock" else head.startswith(b"PK") and b"/data.pkl" in head
    return False


def is_entry(path: Path) -> bool:
    """Whether what a store has under a key is an entry, even a damaged or unfinished one."""
    traces = path.with_suffix(".lock").exists() or (path / MANIFEST).exists() or path.suffix == ".partial"
    return is_proof(path) or (traces and strangers(path) != [path])


def strangers(path: Path) -> list[Path]:
    """What is not ours, at or in that place of a store: the path itself if nothing of it is."""
    if path.is_symlink() or path.is_dir() == (path.suffix in (".checkpoint", ".saving")):
        return [path]
    if not path.is_dir() or (path.suffix == ".partial" and (path / BUILDING).exists()):
        return []
    if has_foreign_manifest(path):
        return [path]
    listed = manifest(path)

    def is_ours(file: Path) -> bool:
        if is_partial(file) or file.name in _LITTER:
            return True
        if listed:
            return file.name in (MANIFEST, *listed["files"]) and not file.is_dir()
        if (path.suffix or path.parent.name == "parses") and _SCRATCH.fullmatch(file.name):
            return True
        return bool(_KNOWN.fullmatch(file.name)) and not file.is_dir()

    files: list[Path] = []
    with suppress(FileNotFoundError):  # a job has just finished with it
        files = sorted(path.iterdir())
    others = [file for file in files if not is_ours(file)]
    return [path] if others and others == files else others


def delete(path: Path) -> None:
    """One that has no strangers."""
    if path.is_dir():
        (path / MANIFEST).unlink(missing_ok=True)  # first, so that a part never passes for the whole
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _parsed(folder: Path) -> Any:
    with suppress(OSError, ValueError):
        return read_json(folder / MANIFEST)
    return None
