"""What a corpus keeps from the models: a task's dev and test texts, and rare tokens that look private.

A corpus that has neither is used as it was read, and so keeps its key and all that was trained on it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from embedlab.corpus import held_out
from embedlab.corpus.reduced import private_words, write_reduced
from embedlab.corpus.tokens import Corpus
from embedlab.experiment.workspace import Workspace
from embedlab.formats import private
from embedlab.results.exposure import Exposure
from embedlab.store.entries import Entry, fingerprint
from embedlab.system import progress


@dataclass(frozen=True)
class HeldOut:
    """A task's dev and test texts, which are read when they are first needed."""

    read: Callable[[], tuple[list[str], list[str]]]

    @cached_property
    def parts(self) -> tuple[list[str], list[str]]:
        """The dev texts and the test texts."""
        return self.read()

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {"texts": fingerprint(self.parts), "version": held_out.VERSION}

    def finder(self, corpus: Entry) -> held_out.Finder:
        return held_out.Finder(Corpus.open(corpus.folder), [text for part in self.parts for text in part])

    def exposure(self, workspace: Workspace, corpus: Entry) -> Exposure | None:
        """How many of the texts the corpus holds, or None if they are no more than chance would put there."""
        dev, test = self.parts

        def count(folder: Path) -> dict[str, Any]:
            found = self.finder(corpus).found().tolist()
            counts = Exposure(sum(found[: len(dev)]), len(dev), sum(found[len(dev) :]), len(test))
            about = f"{sum(found):,} of {len(found):,} dev and test texts"
            return {"name": corpus.metadata["name"], "about": about, "counts": counts}

        entry = workspace.store.get("overlap", {"corpus": corpus.key, **self.identity}, count)
        exposure = Exposure(*entry.metadata["counts"])
        return exposure if exposure.of_dev_matters or exposure.of_test_matters else None


def withheld(workspace: Workspace, corpus: Entry, texts: HeldOut | None, *, hides_private: bool) -> Entry:
    """The corpus without the held-out `texts` and the private words, or as it is if it has none."""
    exposure = texts.exposure(workspace, corpus) if texts else None
    if not (exposure or (hides_private and _has_private_words(corpus.folder))):
        return corpus
    identity = {"corpus": corpus.key, "sha256": corpus.recipe["sha256"]}
    if hides_private:
        identity["private"] = private.VERSION
    if texts and exposure:
        identity["without"] = texts.identity
        progress.once(f"The corpus holds {exposure}. Those are left out of it.")

    def make(folder: Path) -> dict[str, Any]:
        kept = texts.finder(corpus).others if texts and exposure else None
        sizes = write_reduced(
            Corpus.open(corpus.folder),
            folder,
            kept,
            name=corpus.metadata["name"],
            min_count=corpus.metadata["min_count"],
            hides_private=hides_private,
        )
        return {**corpus.metadata, **sizes, "left_out": exposure and exposure._asdict()}

    entry = workspace.store.get("corpus", identity, make)
    if count := entry.metadata["private_words"]:
        progress.once(
            f"Rare tokens that look like addresses, links or long numbers get no vector: {count:,}."
        )
    return entry


@lru_cache(16)
def _has_private_words(folder: Path) -> bool:
    return bool(private_words(Corpus.open(folder)))
