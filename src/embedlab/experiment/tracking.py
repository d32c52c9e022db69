"""Mirroring a job's config, curves and scores to W&B or to a CSV file."""

import csv
import io
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab import progress
from embedlab.files import write_text
from embedlab.runtime import Point


@dataclass(frozen=True)
class Job:
    name: str
    kind: str
    group: str
    folder: Path
    config: Mapping[str, Any]


class Tracker:
    """Records nothing. A subclass takes the job and the settings of its file under conf/logger."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def point(self, curve: str, point: Point) -> None: ...

    def summary(self, values: Mapping[str, Any]) -> None: ...

    def close(self, *, failed: bool) -> None: ...


class CsvTracker(Tracker):
    """metrics.csv in the job's folder, with one number a row."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._rows: list[tuple[object, ...]] = [("curve", "step", "name", "value")]

    def point(self, curve: str, point: Point) -> None:
        self._rows += [(curve, point["step"], name, value) for name, value in point.items() if name != "step"]

    def summary(self, values: Mapping[str, Any]) -> None:
        self._rows += [("summary", "", name, value) for name, value in values.items()]

    def close(self, *, failed: bool) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(self._rows)
        write_text(self.job.folder / "metrics.csv", text.getvalue())


class WandbTracker(Tracker):
    """One W&B run. If W&B fails, the job says so once and goes on without it."""

    def __init__(self, job: Job, *, mode: str, project: str, entity: str | None) -> None:
        super().__init__(job)
        self._run: Any = None
        self._curves: set[str] = set()
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or even an offline run may send reports
        with self._guard():
            import wandb

            options: dict[str, Any] = {"mode": mode, "project": project, "entity": entity}
            self._run = wandb.init(
                **options,
                id=secrets.token_hex(6),  # never one from WANDB_RUN_ID, which would merge the jobs
                name=job.name,
                group=job.group,
                job_type=job.kind,
                dir=job.folder,
                config=dict(job.config),
                reinit="create_new",
                settings=wandb.Settings(
                    silent=mode == "offline",
                    console="off",
                    disable_git=True,
                    x_disable_stats=mode == "offline",
                    x_disable_meta=mode == "offline",
                    x_save_requirements=False,
                ),
            )

    def point(self, curve: str, point: Point) -> None:
        if self._run:
            with self._guard():
                if curve not in self._curves:  # each model that a job trains has its own axis
                    self._curves.add(curve)
                    self._run.define_metric(f"{curve}/*", step_metric=f"{curve}/epoch")
                self._run.log({f"{curve}/{name}": value for name, value in point.items()})

    def summary(self, values: Mapping[str, Any]) -> None:
        if self._run:
            with self._guard():
                self._run.log(dict(values))

    def close(self, *, failed: bool) -> None:
        if self._run:
            with self._guard():
                self._run.finish(exit_code=int(failed))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._run = None
            cause = " ".join(str(error).split()) or type(error).__name__
            progress.warn(f"W&B failed, and this job goes on without it: {cause}")
