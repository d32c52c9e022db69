"""The files in a job's folder, and in a sweep's."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from embedlab.results.result import Result
from embedlab.system import guard
from embedlab.system.files import as_json

RESULT, RANDOM_BASELINE, SOURCE, TRAINED = "result.json", "floor.json", "source{}.json", "trained.json"
REFERENCES = "baseline.json", "teacher.json"  # of a text task
RUNS = re.compile(
    r"(result|floor|baseline|teacher|source\d+|trained)\.json"
)  # all in the format of result.json
EVIDENCE = ".evidence.json.gz"  # the suffix of the file beside each of those
FAILURE, SWEEP = "failure.json", "sweep.json"
FORMAT = 1  # of those two
PREDICTIONS, METRICS, TRACEBACK = "predictions.conll", "metrics.csv", "traceback.txt"
ARTIFACT = "wandb/vectors.safetensors"
SEARCH_EXPORT = "auto-{}.bin"  # with six digits of the vectors' digest
RUNNING, LOCK = ".running", ".lock"  # held by a job in its folder, and by a sweep in its own
MULTIRUN, OF_HYDRA = "multirun.yaml", ("config.yaml", "hydra.yaml", "overrides.yaml")
OPTIMUM = "optimization_results.yaml"  # a sweeper's
OF_A_SWEEP = (SWEEP, MULTIRUN, LOCK)
PAGE, TABLES = "report.html", ("tables.md", "tables.tex", "tables.csv", "comparisons.csv")


def target(path: Path) -> guard.Target:
    return guard.Target(path, "hydra.run.dir= or hydra.sweep.dir")


def write(path: Path, content: str | bytes) -> None:
    guard.write(target(path), content.encode(errors="replace") if isinstance(content, str) else content)


def record_launch(folder: Path, launch: str, arguments: Sequence[str]) -> None:
    write(folder / SWEEP, as_json({"format": FORMAT, "sweep": launch, "arguments": list(arguments)}))


def record_failure(job: Path, launch: str, cause: str, overrides: list[str], cell: Result | None) -> None:
    record = {"format": FORMAT, "sweep": launch, "overrides": overrides, "cause": cause}
    write(job / FAILURE, as_json({**record, "cell": cell and asdict(cell)}))


def stale(job: Path) -> list[Path]:
    """An earlier job's outcome, in a folder that the user named. What is not as we left it is the user's."""
    return [
        path
        for path in sorted(job.glob("*"))
        if (RUNS.fullmatch(path.name.replace(EVIDENCE, ".json")) or path.name in (FAILURE, PREDICTIONS))
        and guard.is_ours(path)
    ]


def clear(job: Path) -> None:
    """So that an earlier outcome does not pass for this job's."""
    guard.remove(stale(job))


def search_exports(folder: Path) -> list[Path]:
    """Any of them may have the name that a search comes to."""
    return sorted(folder.glob(SEARCH_EXPORT.format("[0-9a-f]" * 6)))


def report_targets(folder: Path, setting: str, *, tables: bool) -> list[guard.Target]:
    """A report without tables deletes those of an earlier one, and leaves the user's."""
    names = [PAGE, *(name for name in TABLES if tables or guard.is_ours(folder / name))]
    return [guard.Target(folder / name, setting) for name in names]
