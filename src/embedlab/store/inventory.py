"""What a store holds, finished or not, and removing some of it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from embedlab.errors import EmbedlabError, suggest
from embedlab.store.entries import FORMAT, Store
from embedlab.store.ownership import KEY, MANIFEST, delete, is_entry, is_proof, strangers
from embedlab.system import guard, partials, progress
from embedlab.system.files import is_locked, locked, read_json, real

KINDS = ("corpus", "overlap", "embedding", "ngrams", "teacher", "trial", "score", "parses")
_OURS = re.compile(rf"({KEY})(\.(partial|checkpoint|saving))?")
_SHORTEST_KEY = 6


class Item(NamedTuple):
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
    """A store has no marker file. It is known by what is in it, or by having been emptied."""
    folders = [folder for kind in KINDS if (folder := store.root / kind).is_dir()]
    if any(is_proof(path) for folder in folders for path in folder.glob(f"{KEY}*")):
        return True
    return bool(folders) and not any(any(folder.iterdir()) for folder in folders)


def inventory(store: Store) -> list[Item]:
    """By kind, and then by age. Only manifests are read."""
    found: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for kind in KINDS if is_store(store) else ():
        for path in sorted((store.root / kind).glob("*")):
            if (match := _OURS.fullmatch(path.name)) and is_entry(path):
                found[kind, match[1]].append(path)
    items = [
        Item(kind, key, paths, sum(map(_size, paths)), *_describe(kind, paths))
        for (kind, key), paths in found.items()
    ]
    return sorted(items, key=lambda item: (KINDS.index(item.kind), item.date))


def choose(items: Sequence[Item], names: Sequence[str]) -> list[Item]:
    """Each of `names` is a kind, a name, or the start of one key."""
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
    """Returns those that went: not the ones being built. Nothing goes if any holds a file of the user's."""
    for item in items:
        for path in item.paths:
            if not _is_inside(store, path):
                raise EmbedlabError(
                    f"{path} lies outside the store, through a link, so nothing was removed: delete it "
                    "yourself, or leave it out of remove=."
                )
            guard.check(guard.Target(other, "remove", ours=False) for other in strangers(path))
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
    """What killed processes were writing. Checkpoints and parsed chunks stay, to be carried on from."""
    from filelock import FileLock

    for folder in store.digests, *store.parses.glob(KEY):
        partials.clear(folder)
    left = [path for kind in KINDS for path in (store.root / kind).glob(f"{KEY}.*")]
    left = [path for path in left if path.suffix in (".partial", ".saving") and is_entry(path)]
    for path in left if left and is_store(store) else ():
        # A live process has the lock, and filelock's Timeout is an OSError.
        with suppress(OSError), FileLock(path.with_suffix(".lock"), timeout=0):
            if not strangers(path):
                delete(path)


def _is_inside(store: Store, path: Path) -> bool:
    return real(path).is_relative_to(real(store.root))


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):  # a job has just finished with it
        is_folder = path.is_dir() and not path.is_symlink()
        return sum(map(_size, path.iterdir())) if is_folder else path.lstat().st_size
    return 0


def _describe(kind: str, paths: list[Path]) -> tuple[str, str, str]:
    if kind == "parses" or paths[0].suffix:
        return "", "unfinished", "with a checkpoint" * any(path.suffix == ".checkpoint" for path in paths)
    try:
        manifest = read_json(paths[0] / MANIFEST)
        if manifest["format"] > FORMAT:
            return "", "newer", "from a newer embedlab"
        if any((paths[0] / name).stat().st_size != size for name, size in manifest["files"].items()):
            return "", "damaged", ""
        metadata = manifest["facts"]
        if kind == "corpus":
            about = f"{metadata['size']:,} tokens, min_count={metadata['min_count']}"
        elif kind == "embedding":
            sources = "+".join(source["name"] for source in metadata.get("sources", []))
            origin = sources or (metadata.get("corpus") or {}).get("name")
            about = f"{metadata['words']:,} x {metadata['dim']}" + f", of {origin}" * bool(origin)
        elif kind == "ngrams":
            about = f"{metadata['ngrams']:,} x {metadata['dim']}"
        elif kind in ("overlap", "teacher", "trial"):
            about = metadata["about"]
        else:
            score = metadata["score"]
            about = f"{score['metric']} " + ("none" if score["score"] is None else f"{score['score']:.1f}")
            about += f", of {metadata['embedding']}" if "embedding" in metadata else ""
        return manifest["created"], metadata.get("name", ""), about
    except (OSError, ValueError, KeyError, TypeError):
        return "", "damaged", ""
