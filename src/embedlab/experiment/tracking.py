"""Mirroring a job's config, curves and scores, or a sweep's summary, to W&B or to a CSV file."""

import csv
import io
import os
import re
import secrets
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from embedlab.experiment.wandb_mode import Outage, mode_of, project_of
from embedlab.export.exports import Export
from embedlab.results import job_files
from embedlab.settings import SWITCH, Rule, one_of, or_null
from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding
from embedlab.system import progress
from embedlab.system.runtime import Point

_INIT_SECONDS = 15.0  # W&B's default is 90
_FINISH_SECONDS = 60.0  # by default it waits for ever


@dataclass(frozen=True)
class TrackedJob:
    """What a tracker is told of its job, or of a sweep's summary."""

    name: str
    kind: str  # the command, or "summary"
    group: str  # the launch
    folder: Path
    config: Mapping[str, Any]


class Tracker:
    """A tracker that records nothing. A subclass takes the job and the settings in its YAML file."""

    takes_vectors = False
    takes_leaderboard = False
    outputs: ClassVar[tuple[str, ...]] = ()  # the files that it writes in the job's folder

    def __init__(self, job: TrackedJob) -> None:
        self.job = job

    def point(self, curve: str, point: Point) -> None:
        """Record one point of a training curve."""

    def summary(self, values: Mapping[str, Any]) -> None:
        """Record the job's final numbers."""

    def vectors(self, entry: Entry) -> None:
        """Record the job's embedding, if the tracker `takes_vectors`."""

    def leaderboard(self, records: Sequence[Mapping[str, Any]], pages: Mapping[str, str]) -> None:
        """Record a sweep's table, which has a record for each cell, and its plots as HTML."""

    def close(self, *, failed: bool) -> None:
        """End the run, however the job ended."""


class CsvTracker(Tracker):
    """Writes metrics.csv in the job's folder, with one number a row."""

    outputs = (job_files.METRICS,)

    def __init__(self, job: TrackedJob) -> None:
        super().__init__(job)
        self._rows: list[tuple[object, ...]] = [("curve", "step", "name", "value")]

    def point(self, curve: str, point: Point) -> None:
        self._rows += [(curve, point["step"], name, value) for name, value in point.items() if name != "step"]

    def summary(self, values: Mapping[str, Any]) -> None:
        self._rows += [("summary", "", name, value) for name, value in values.items()]

    def close(self, *, failed: bool) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(self._rows)
        job_files.write(self.job.folder / job_files.METRICS, text.getvalue())


class WandbTracker(Tracker):
    """Logs to one W&B run, offline if it cannot be online. If that fails too, the job warns and goes on."""

    takes_leaderboard = True
    rules: ClassVar[Mapping[str, Rule]] = {
        "mode": or_null(one_of("offline", "online", "disabled")),
        "artifacts": SWITCH,
    }

    def __init__(
        self, job: TrackedJob, *, mode: str | None, project: str | None, entity: str | None, artifacts: bool
    ) -> None:
        super().__init__(job)
        self._run: Any = None
        self._curves: set[str] = set()
        self._outage = Outage(job.group, job.folder)
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or even an offline run may send reports
        if os.environ.get("WANDB_MODE") == "":  # which W&B itself would refuse
            del os.environ["WANDB_MODE"]
        with self._guard():
            mode = mode_of(mode)
            if mode == "disabled":
                return
            self.takes_vectors = artifacts
            options = {"project": project_of(project), "entity": entity}
            if mode == "online" and not self._outage.is_known():
                try:
                    self._run = self._start("online", options)
                except Exception as error:
                    self._outage.report(_cause(error))
            self._run = self._run or self._start("offline", options)

    def _start(self, mode: Any, options: Mapping[str, Any]) -> Any:
        import wandb

        offline = mode == "offline"
        limits: dict[str, Any] = {} if offline else {"init_timeout": _INIT_SECONDS}
        if not (offline or self.takes_vectors):  # vectors may take any time to upload
            limits["finish_timeout"] = _FINISH_SECONDS
        limits = {key: value for key, value in limits.items() if f"WANDB_{key.upper()}" not in os.environ}
        return wandb.init(
            **options,
            mode=mode,
            id=secrets.token_hex(6),  # never one from WANDB_RUN_ID, which would merge the jobs
            name=self.job.name,
            group=self.job.group,
            job_type=self.job.kind,
            dir=self.job.folder,
            config=dict(self.job.config),
            reinit="create_new",
            settings=wandb.Settings(
                **limits,
                finish_timeout_raises=True,
                silent=offline,
                quiet=True,  # or its greeting waits for the server too, whatever the limit
                console="off",
                disable_git=True,
                x_disable_stats=offline,
                x_disable_meta=offline,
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
        """Log the vectors as an artifact. Its file stays in the job's folder, for `wandb sync` to find."""
        if self._run:
            with self._guard():
                import wandb

                path = self.job.folder / job_files.ARTIFACT
                Export(path).write(open_embedding(entry))
                name = re.sub(r"[^A-Za-z0-9_.-]+", "_", str(self.job.config["name"]))[-100:]
                metadata = {key: entry.metadata[key] for key in ("words", "dim", "digest")}
                artifact = wandb.Artifact(name, "embedding", metadata=metadata)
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
                    logged["leaderboard"] = wandb.Table(
                        columns, [list(record.values()) for record in records]
                    )
                self._run.log(logged)

    def close(self, *, failed: bool) -> None:
        if self._run:
            with self._guard():
                folder = self._run.settings.sync_dir
                try:
                    self._run.finish(exit_code=int(failed))
                except TimeoutError:
                    self._outage.report("an upload did not end in time")
                    progress.warn(f"`wandb sync {shlex.quote(folder)}` sends the rest of this job's run.")

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Turn any failure of W&B within the block into a warning, and log nothing more."""
        try:
            yield
        except Exception as error:
            self._run = None
            progress.warn(f"W&B failed, and this job goes on without it: {_cause(error)}")


def _cause(error: Exception) -> str:
    """The error on one line, without W&B's advice to change a call of `wandb.init` that is not the user's."""
    return " ".join(str(error).partition("\nConsider ")[0].split()).rstrip(".") or type(error).__name__
