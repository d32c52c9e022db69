"""What a store holds, finished or not, and removing some of it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from embedlab.errors import EmbedlabError, suggest
from embedlab.store.entries import FORMAT, Store
from embedlab.store.ownership import KEY, MANIFEST, delete, foreign_files, has_sizes, is_entry, proves_store
from embedlab.system import guard, partials, progress
from embedlab.system.files import is_locked, locked, read_json, real

KINDS = ("corpus", "overlap", "embedding", "ngrams", "teacher", "trial", "score", "parses")
_ENTRY_NAME = re.compile(rf"({KEY})(\.(partial|checkpoint|saving))?")
_SHORTEST_KEY = 6


class Item(NamedTuple):
    """All that a store has under one key: an entry, or what was left of building one."""

    kind: str
    key: str
    paths: list[Path]
    size: int  # bytes
    date: str
    name: str  # or `unfinished`, `damaged` or `newer`
    about: str

    @property
    def lock(self) -> Path:
        return self.paths[0].with_suffix(".lock")


def is_store(store: Store) -> bool:
    """Whether the folder is a store. It has no marker, and is known by its entries or its emptied folders."""
    folders = [store.root / kind for kind in KINDS if (store.root / kind).is_dir()]
    if any(proves_store(path) for folder in folders for path in folder.glob(f"{KEY}*")):
        return True
    return bool(folders) and not any(any(folder.iterdir()) for folder in folders)


def inventory(store: Store) -> list[Item]:
    """The store's items, by kind and then by age. Only manifests are read."""
    if not is_store(store):
        return []
    found: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for kind in KINDS:
        for path in sorted((store.root / kind).glob("*")):
            match = _ENTRY_NAME.fullmatch(path.name)
            if match and is_entry(path):
                found[kind, match[1]].append(path)
    items = [
        Item(kind, key, paths, sum(map(_size, paths)), *_describe(kind, paths))
        for (kind, key), paths in found.items()
    ]
    return sorted(items, key=lambda item: (KINDS.index(item.kind), item.date))


def choose(items: Sequence[Item], names: Sequence[str]) -> list[Item]:
    """The items that `names` select. Each of those is a kind, an item's name, or the start of one key."""
    chosen: dict[str, Item] = {}
    for name in names:
        by_key = [item for item in items if len(name) >= _SHORTEST_KEY and item.key.startswith(name)]
        if len(by_key) > 1:
            raise EmbedlabError(f"{len(by_key)} keys begin with {name}: give more of it.")
        matches = by_key or [item for item in items if name and name in (item.kind, item.name)]
        if not matches and name not in (*KINDS, "unfinished", "damaged"):
            known = {word for item in items for word in (item.kind, item.name) if word}
            advice = suggest(name, known) if 0 < len(known) <= 20 else "`embedlab store` lists what it has."
            raise EmbedlabError(
                f"The store has no key, kind or name {name!r}, so nothing was removed: {advice}"
            )
        chosen |= {f"{item.kind}/{item.key}": item for item in matches}
    return list(chosen.values())


def remove(store: Store, items: Sequence[Item]) -> list[Item]:
    """Delete the items, except for those being built, and return the deleted ones.

    Nothing is deleted if any of them holds a file of the user's.
    """
    for item in items:
        for path in item.paths:
            if not real(path).is_relative_to(real(store.root)):
                raise EmbedlabError(
                    f"{path} lies outside the store, through a link, so nothing was removed: delete it "
                    "yourself, or leave it out of remove=."
                )
            guard.check(guard.Target(other, "remove", ours=False) for other in foreign_files(path))
    removed = []
    for item in items:
        if is_locked(item.lock):
            progress.note(f"{item.kind} {item.key} is being built, and stays.")
            continue
        with locked(item.lock, "building it"):
            for path in item.paths:
                delete(path)
        removed.append(item)
    return removed


def clear_unfinished(store: Store) -> None:
    """Delete what killed processes were writing. Checkpoints and parsed chunks stay, to carry on from."""
    from filelock import FileLock

    for folder in store.digests, *store.parses.glob(KEY):
        partials.clear(folder)
    left = [path for kind in KINDS for path in (store.root / kind).glob(f"{KEY}.*")]
    left = [path for path in left if path.suffix in (".partial", ".saving") and is_entry(path)]
    if not (left and is_store(store)):
        return
    for path in left:
        # A live process has the lock, and filelock's Timeout is an OSError.
        with suppress(OSError), FileLock(path.with_suffix(".lock"), timeout=0):
            if not foreign_files(path):
                delete(path)


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):  # a job has just finished with it
        is_folder = path.is_dir() and not path.is_symlink()
        return sum(map(_size, path.iterdir())) if is_folder else path.lstat().st_size
    return 0


def _describe(kind: str, paths: list[Path]) -> tuple[str, str, str]:
    """An item's date, its name, and a few words about it."""
    if kind == "parses" or paths[0].suffix:
        has_checkpoint = any(path.suffix == ".checkpoint" for path in paths)
        return "", "unfinished", "with a checkpoint" if has_checkpoint else ""
    try:
        manifest = read_json(paths[0] / MANIFEST)
        if manifest["format"] > FORMAT:
            return "", "newer", "from a newer embedlab"
        if has_sizes(paths[0], manifest):
            return manifest["created"], manifest["facts"].get("name", ""), _about(kind, manifest["facts"])
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return "", "damaged", ""


def _about(kind: str, metadata: Mapping[str, Any]) -> str:
    if kind == "corpus":
        return f"{metadata['size']:,} tokens, min_count={metadata['min_count']}"
    if kind == "ngrams":
        return f"{metadata['ngrams']:,} x {metadata['dim']}"
    if kind == "embedding":
        shape = f"{metadata['words']:,} x {metadata['dim']}"
        sources = "+".join(source["name"] for source in metadata.get("sources", []))
        origin = sources or (metadata.get("corpus") or {}).get("name")
        return f"{shape}, of {origin}" if origin else shape
    if kind == "score":
        score = metadata["score"]
        points = "none" if score["score"] is None else f"{score['score']:.1f}"
        subject = f", of {metadata['embedding']}" if "embedding" in metadata else ""
        return f"{score['metric']} {points}{subject}"
    return str(metadata["about"])
