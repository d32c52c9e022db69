"""Mirroring a job's config, curves and scores, or a sweep's summary, to W&B or to a CSV file."""

import csv
import io
import os
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab import progress
from embedlab.experiment.store import Entry
from embedlab.experiment.stored_vectors import open_embedding
from embedlab.files import write_text
from embedlab.formats.vectors.write import write_vectors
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

    takes_vectors = takes_leaderboard = False

    def __init__(self, job: Job) -> None:
        self.job = job

    def point(self, curve: str, point: Point) -> None: ...

    def summary(self, values: Mapping[str, Any]) -> None: ...

    def vectors(self, entry: Entry) -> None: ...

    def leaderboard(self, records: Sequence[Mapping[str, Any]], pages: Mapping[str, str]) -> None:
        """A sweep's table, with a record for each cell, and its plots as HTML."""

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

    takes_leaderboard = True

    def __init__(self, job: Job, *, mode: str, project: str, entity: str | None, artifacts: bool) -> None:
        super().__init__(job)
        self.takes_vectors = artifacts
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

    def vectors(self, entry: Entry) -> None:
        """The file stays in the job's folder, from where `wandb sync` takes that of an offline run."""
        if self._run:
            with self._guard():
                import wandb

                path = self.job.folder / "wandb" / "vectors.safetensors"
                write_vectors(open_embedding(entry), path)
                name = re.sub(r"[^A-Za-z0-9_.-]+", "_", str(self.job.config["name"]))[-100:]
                facts = {key: entry.facts[key] for key in ("words", "dim", "digest")}
                artifact = wandb.Artifact(name, "embedding", metadata=facts)
                artifact.add_file(str(path.absolute()), skip_cache=True, policy="immutable")
                self._run.log_artifact(artifact)

    def leaderboard(self, records: Sequence[Mapping[str, Any]], pages: Mapping[str, str]) -> None:
        if self._run:
            with self._guard():
                import wandb

                logged: dict[str, Any] = {
                    name: wandb.Html(page, inject=False, data_is_not_path=True)
                    for name, page in pages.items()
                }
                if records:
                    columns: list[Any] = list(records[0])
                    logged["leaderboard"] = wandb.Table(columns, [list(own.values()) for own in records])
                self._run.log(logged)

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
