"""The files in a job's folder, and in a sweep's."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from embedlab.experiment.results import Result
from embedlab.files import write_json

RESULT, FLOOR, SOURCE, TRAINED = "result.json", "floor.json", "source{}.json", "trained.json"
RUNS = re.compile(r"(result|floor|source\d+|trained)\.json")  # all in the format of result.json
EVIDENCE = ".evidence.json.gz"  # the suffix of the file beside each of those
FAILURE, SWEEP = "failure.json", "sweep.json"
FORMAT = 1  # of those two


def record_launch(folder: Path, launch: str, arguments: Sequence[str]) -> None:
    write_json(folder / SWEEP, {"format": FORMAT, "sweep": launch, "arguments": list(arguments)})


def record_failure(job: Path, launch: str, cause: str, overrides: list[str], cell: Result | None) -> None:
    record = {"format": FORMAT, "sweep": launch, "overrides": overrides, "cause": cause}
    write_json(job / FAILURE, {**record, "cell": cell and asdict(cell)})


def clear(job: Path) -> None:
    """A folder that the user named may hold an earlier job's outcome, which must not pass for this one's."""
    evidence = [
        path for path in job.glob(f"*{EVIDENCE}") if RUNS.fullmatch(path.name.replace(EVIDENCE, ".json"))
    ]
    beside = [path.with_name(path.name.replace(EVIDENCE, ".json")) for path in evidence]
    for path in (*beside, *evidence, *(job / name for name in (RESULT, FLOOR, FAILURE, "predictions.conll"))):
        path.unlink(missing_ok=True)
