"""One bar for a whole study, whichever processes run its jobs."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from embedlab.cli import sweep
from embedlab.config.overrides import Override, values_by_key
from embedlab.results.job_files import RESULT
from embedlab.system import progress

# Rough costs, where scoring one row on one task costs 1. The time left follows from them and the time so far.
STRONG_TAGGER = 12
_TOKENS_OF_ONE_COST, _GROWTH = 100_000, 0.6  # of training a model, whose epochs fall as its corpus grows

_SECONDS_BETWEEN_LOOKS = 0.5


class Stage(NamedTuple):
    """One sweep of a study, as its bar sees it."""

    subfolder: str
    jobs: int
    cost: float

    @classmethod
    def of(cls, overrides: Sequence[Override], *, tokens_trained_on: int = 0, job_cost: float = 1) -> "Stage":
        """The stage of a sweep. Each of its rows trains a model on so many tokens, if any."""
        values = values_by_key(overrides)
        jobs = math.prod(map(len, values.values()))
        training = jobs / len(values["task"]) * (tokens_trained_on / _TOKENS_OF_ONE_COST) ** _GROWTH
        return cls(values["hydra.sweep.subdir"][0].partition("/")[0], jobs, jobs * job_cost + training)


class StudyProgress:
    """Moves a bar as the jobs of each stage leave their results. `total` is the cost of all stages."""

    def __init__(self, update: progress.Update, total: float) -> None:
        self._update, self._total = update, total
        self._finished = self._shown = 0.0
        self._inner = 0.0, ""  # the last share and state of a bar within a job

    @contextmanager
    def of(self, stage: Stage) -> Iterator[None]:
        """The block that runs the stage's sweep."""
        ended = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(stage, ended), daemon=True)
        watcher.start()
        try:
            with progress.folded_into(self._note_inner):
                yield
        finally:
            ended.set()
            watcher.join()
        self._finished += stage.cost

    def _note_inner(self, done: float, state: str) -> None:
        self._inner = done, state

    def _watch(self, stage: Stage, ended: threading.Event) -> None:
        scored = 0
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            folder = sweep.current.folder
            found = len(list((folder / stage.subfolder).glob(f"*/{RESULT}"))) if folder else 0
            if found > scored:
                scored, self._inner = found, (0.0, "")
            share, state = self._inner
            done = self._finished + stage.cost * min((scored + share / 2) / stage.jobs, 1)
            self._shown = max(self._shown, min(done / self._total, 0.99))
            self._update(self._shown, state)
