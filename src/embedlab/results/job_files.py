"""The files in a job's folder, and in a sweep's."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from embedlab.results.result import Result
from embedlab.system import guard
from embedlab.system.files import as_json

# In a job's folder, in the format of result.json:
RESULT = "result.json"
RANDOM_BASELINE = "floor.json"
SOURCE = "source{}.json"  # with the number of a combination's source
TRAINED = "trained.json"
REFERENCES = "baseline.json", "teacher.json"  # of a text task
RUNS = re.compile(r"(result|floor|baseline|teacher|source\d+|trained)\.json")  # any of the above
EVIDENCE = ".evidence.json.gz"  # the suffix of the file beside each of them

# Also in a job's folder:
FAILURE = "failure.json"
TRACEBACK = "traceback.txt"
PREDICTIONS = "predictions.conll", "predictions.csv", "run.trec"
METRICS = "metrics.csv"
ARTIFACT = "wandb/vectors.safetensors"
SEARCH_EXPORT = "auto-{}.bin"  # with six digits of the vectors' digest
RUNNING = ".running"  # a lock that the job holds
OF_HYDRA = "config.yaml", "hydra.yaml", "overrides.yaml"

# In a sweep's folder:
SWEEP = "sweep.json"
MULTIRUN = "multirun.yaml"
LOCK = ".lock"  # a lock that the sweep holds
OF_A_SWEEP = SWEEP, MULTIRUN, LOCK
OPTIMUM = "optimization_results.yaml"  # which a sweeper writes
PAGE = "report.html"
TABLES = "tables.md", "tables.tex", "tables.csv", "comparisons.csv"

FORMAT = 1  # of failure.json and sweep.json


def target(path: Path) -> guard.Target:
    """A file in a job's or a sweep's folder, as the guard checks it."""
    return guard.Target(path, "hydra.run.dir= or hydra.sweep.dir")


def write(path: Path, content: str | bytes) -> None:
    guard.write(target(path), content.encode(errors="replace") if isinstance(content, str) else content)


def record_launch(folder: Path, launch: str, arguments: Sequence[str]) -> None:
    """Write sweep.json, which keeps the command as it was typed."""
    write(folder / SWEEP, as_json({"format": FORMAT, "sweep": launch, "arguments": list(arguments)}))


def record_failure(job: Path, launch: str, cause: str, overrides: list[str], cell: Result | None) -> None:
    """Write failure.json. `cell` is the unscored result that marks the job's place in the tables."""
    record = {"format": FORMAT, "sweep": launch, "overrides": overrides, "cause": cause}
    write(job / FAILURE, as_json({**record, "cell": asdict(cell) if cell else None}))


def stale(job: Path) -> list[Path]:
    """The files of an earlier job's outcome in this folder, except for any that the user has edited."""
    return [
        path
        for path in sorted(job.glob("*"))
        if (RUNS.fullmatch(path.name.replace(EVIDENCE, ".json")) or path.name in (FAILURE, *PREDICTIONS))
        and guard.is_ours(path)
    ]


def clear(job: Path) -> None:
    """Delete an earlier job's outcome, so that it does not pass for this job's."""
    guard.remove(stale(job))


def search_exports(folder: Path) -> list[Path]:
    """The exports of earlier searches in the folder, any of which a new search might write over."""
    return sorted(folder.glob(SEARCH_EXPORT.format("[0-9a-f]" * 6)))


def report_targets(folder: Path, setting: str, *, tables: bool) -> list[guard.Target]:
    """The files that a report writes or deletes. One without `tables` deletes only embedlab's own."""
    names = [PAGE, *(name for name in TABLES if tables or guard.is_ours(folder / name))]
    return [guard.Target(folder / name, setting) for name in names]
