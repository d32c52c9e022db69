"""What a store holds, finished or not, and removing some of it."""

import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from embedlab import progress
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.store import FORMAT, MANIFEST, Store
from embedlab.files import is_locked, locked, read_json

KINDS = ("corpus", "embedding", "score", "parses")
_OURS = re.compile(r"([0-9a-f]{24})(\.(partial|checkpoint|saving))?")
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


def contents(store: Store) -> list[Item]:
    """By kind, and then by age. Only manifests are read."""
    found: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for kind in KINDS:
        for path in sorted((store.root / kind).glob("*")):
            if match := _OURS.fullmatch(path.name):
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
        own = by_key or [item for item in items if name and name in (item.kind, item.name)]
        if not own and name not in (*KINDS, "unfinished", "damaged"):
            known = {word for item in items for word in (item.kind, item.name) if word}
            advice = suggest(name, known) if 0 < len(known) <= 20 else "`embedlab store` lists what it has."
            raise EmbedlabError(
                f"The store has no key, kind or name {name!r}, so nothing was removed: {advice}"
            )
        chosen |= {f"{item.kind}/{item.key}": item for item in own}
    return list(chosen.values())


def remove(item: Item) -> bool:
    """Returns False for one that is being built."""
    if is_locked(item.lock):
        progress.note(f"{item.kind} {item.key} is being built, and stays.")
        return False
    with locked(item.lock, "building it"):
        for path in item.paths:
            if path.is_dir():
                (path / MANIFEST).unlink(missing_ok=True)  # first, so that a part never passes for the whole
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    return True


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):  # a job has just finished with it
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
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
        facts = manifest["facts"]
        if kind == "corpus":
            about = f"{facts['size']:,} tokens, min_count={facts['min_count']}"
        elif kind == "embedding":
            sources = "+".join(source["name"] for source in facts.get("sources", []))
            origin = sources or (facts.get("corpus") or {}).get("name")
            about = f"{facts['words']:,} x {facts['dim']}" + f", of {origin}" * bool(origin)
        else:
            score = facts["score"]
            about = f"{score['metric']} " + ("none" if score["score"] is None else f"{score['score']:.1f}")
            about += f", of {facts['embedding']}" if "embedding" in facts else ""
        return manifest["created"], facts.get("name", ""), about
    except (OSError, ValueError, KeyError, TypeError):
        return "", "damaged", ""
