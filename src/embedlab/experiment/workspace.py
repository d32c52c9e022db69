"""The workspace, through which everything is fetched from the store or built into it."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from embedlab.component import ComponentSpec
from embedlab.datasets.parsing import Parser
from embedlab.results.runs import CURVES
from embedlab.store.entries import Entry, Store
from embedlab.system import interrupts, progress
from embedlab.system.files import read_json, write_json
from embedlab.system.runtime import Point, Runtime
from embedlab.training.flags import shaping

_RECORDED = "threads", "accelerator", "devices", "fused", "memory_mb"  # of the runtime, with each entry


@dataclass(frozen=True)
class Workspace:
    """Where data and results are kept, and the runtime with which whatever is missing gets built."""

    store: Store
    data_dir: Path
    runtime: Runtime = field(default_factory=Runtime)
    pipeline: str = "en_core_web_sm"  # spaCy's, for a corpus of the catalogue that is not parsed yet
    diverged: dict[str, str] = field(default_factory=dict)  # key -> message: these are not trained again

    @property
    def parser(self) -> Parser:
        return Parser(self.pipeline, self.store.parses, self.runtime.threads)

    def untracked(self) -> "Workspace":
        """The workspace for work whose training curves are not to be logged."""
        return replace(self, runtime=self.runtime.untracked())

    def flags(self, spec: ComponentSpec) -> dict[str, Any]:
        """The flags of Lightning's Trainer that shape what the component gives, as an item of a store key."""
        if not (self.runtime.flags and spec.declared("uses_trainer")):
            return {}
        flags = shaping(self.runtime.flags)
        return {"trainer": flags} if flags else {}

    def get(
        self,
        kind: str,
        identity: Mapping[str, Any],
        make: Callable[[Path, Runtime], dict[str, Any]],
        load: Callable[[], object] | None = None,
    ) -> Entry:
        """The store's entry of that kind and identity, which `make` builds if the store lacks it.

        Training curves are stored too, so that a job which trains nothing still has them to log.
        `load` imports libraries before `make`, and is no part of the time that is recorded.
        """

        def make_and_record(folder: Path) -> dict[str, Any]:
            curves: dict[str, list[Point]] = defaultdict(list)

            def on_point(curve: str, point: Point) -> None:
                curves[curve].append(point)
                self.runtime.on_point(curve, point)

            if load:
                load()
            began = time.perf_counter()
            with threadpool_limits(self.runtime.dense_threads(), "blas"):
                metadata = make(folder, replace(self.runtime, scratch=folder, on_point=on_point))
            interrupts.check()  # a library that caught one may have left its work half done
            write_json(folder / CURVES, curves)
            seconds = time.perf_counter() - began + metadata.get("earlier_seconds", 0)
            runtime = {key: getattr(self.runtime, key) for key in _RECORDED}
            return {**metadata, "seconds": seconds, **runtime}

        interrupts.check()
        entry = self.store.get(kind, identity, make_and_record)
        if not entry.built:
            self._note_precision(entry)
            for curve, points in read_json(entry.folder / CURVES).items():
                for point in points:
                    self.runtime.on_point(curve, point)
        return entry

    def _note_precision(self, entry: Entry) -> None:
        """Tell the user if a stored entry was trained in another precision than the one that is asked for."""
        found = entry.metadata.get("score", {}).get("details", entry.metadata).get("precision")
        asked = str(self.runtime.flags.get("precision") or "")
        if found and asked and not found.startswith(asked):
            progress.once(
                f"The store has {entry.metadata['name']} as it was trained in {found}, and serves that: "
                f"for trainer.precision={asked}, name another store."
            )
