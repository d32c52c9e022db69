"""Reading back what the jobs of a sweep left in its folder."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from embedlab.errors import EmbedlabError, NewerFormatError
from embedlab.results.job_files import FAILURE, FORMAT, RESULT, RUNS, SWEEP
from embedlab.results.result import Result
from embedlab.results.runs import Run
from embedlab.system.files import read_json


class Failure(NamedTuple):
    cause: str
    overrides: list[str]


@dataclass(frozen=True)
class SweepResults:
    """Among the `runs`, a job that failed has one that marks its cell, if it came so far."""

    runs: list[Run]
    failures: list[Failure] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)

    def failed_jobs(self) -> dict[str, list[str]]:
        """For each cause, the overrides that tell each of its jobs from the others."""
        jobs = [run.result.overrides for run in self.runs if run.result.overrides]
        jobs += [failure.overrides for failure in self.failures]
        common, by_cause = set.intersection(*map(set, jobs or [[]])), defaultdict(list)
        for cause, overrides in self.failures:
            by_cause[cause].append(" ".join(override for override in overrides if override not in common))
        return dict(by_cause)


def latest(root: Path) -> Path | None:
    """Of the folders DATE/TIME under `root`, the last in which a job has left anything."""
    return next((folder for folder in sorted(root.glob("*/*"), reverse=True) if any(_files(folder))), None)


def read_sweep(*folders: Path, launch: str | None = None) -> SweepResults:
    """Whatever lies below the folders, or only what that `launch` left there."""
    sweep, typed, jobs = SweepResults([]), {}, defaultdict(list)
    for folder in folders:
        records = (path for path in folder.rglob(SWEEP) if _is_of(path, launch))
        launches = {path.parent: _record(path, "arguments") for path in records}
        for path in sorted((path for path in _files(folder) if _is_of(path, launch)), key=_in_job_order):
            launched = next((launches[parent] for parent in path.parents if parent in launches), None)
            record = _record(path, "overrides")
            if launched and launched["sweep"] != record["sweep"]:  # of an earlier sweep into the same folder
                continue
            if launched:
                typed[launched["sweep"]] = launched["arguments"]
            elif path.name in (RESULT, FAILURE):
                jobs[record["sweep"]].append(record["overrides"])
            if path.name != FAILURE:
                sweep.runs.append(Run.read(path))
                continue
            record = _record(path, "cause", "overrides", "cell")
            sweep.failures.append(Failure(record["cause"], record["overrides"]))
            if record["cell"] and not path.with_name(RESULT).exists():
                sweep.runs.append(Run(Result(**record["cell"])))
    typed |= {launch: _as_one_command(overrides) for launch, overrides in jobs.items()}
    sweep.commands.extend(dict.fromkeys(shlex.join(["embedlab", *words]) for words in typed.values()))
    return sweep


def _is_of(path: Path, launch: str | None) -> bool:
    try:
        return launch is None or read_json(path)["sweep"] == launch
    except (ValueError, KeyError, TypeError):  # some other program's file
        return False


def _files(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*.json") if RUNS.fullmatch(path.name) or path.name == FAILURE)


def _record(path: Path, *keys: str) -> dict[str, Any]:
    try:
        record = read_json(path)
        if record["format"] > FORMAT:
            raise NewerFormatError(path)
        return {key: {"sweep": "", "overrides": [], **record}[key] for key in ("sweep", *keys)}
    except (ValueError, KeyError, TypeError) as error:
        raise EmbedlabError(f"{path} is not a whole {path.stem} file ({error}).") from error


def _as_one_command(jobs: Sequence[Sequence[str]]) -> list[str]:
    """For results with no record of what was typed: every value that any job had."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for key, _, value in (override.partition("=") for job in jobs for override in job):
        values[key][value] = None
    several = any(len(swept) > 1 for swept in values.values())
    return ["evaluate", *["-m"] * several, *(f"{key}={','.join(swept)}" for key, swept in values.items())]


def _in_job_order(path: Path) -> list[str]:
    return [part.zfill(12) for part in re.split(r"(\d+)", str(path))]
