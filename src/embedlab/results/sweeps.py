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

Record = dict[str, Any]


class Failure(NamedTuple):
    cause: str
    overrides: list[str]


@dataclass(frozen=True)
class SweepResults:
    """What the jobs of one or more sweeps left. A failed job that knew its cell has a run that marks it."""

    runs: list[Run]
    failures: list[Failure] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)

    def failed_jobs(self) -> dict[str, list[str]]:
        """For each cause, the overrides that tell each of its jobs from the others."""
        jobs = [run.result.overrides for run in self.runs if run.result.overrides]
        jobs += [failure.overrides for failure in self.failures]
        common = set.intersection(*map(set, jobs)) if jobs else set()
        by_cause = defaultdict(list)
        for cause, overrides in self.failures:
            by_cause[cause].append(" ".join(override for override in overrides if override not in common))
        return dict(by_cause)


def latest(root: Path) -> Path | None:
    """The last of the folders DATE/TIME under `root` in which a job has left a result or a failure."""
    folders = sorted(root.glob("*/*"), reverse=True)
    return next((folder for folder in folders if any(_outcome_files(folder))), None)


def read_sweep(*folders: Path, launch: str | None = None) -> SweepResults:
    """All results and failures below the folders, or only those of that `launch`."""
    sweep = SweepResults([])
    arguments: dict[str, list[str]] = {}  # launch -> the command that was typed
    unrecorded = defaultdict(list)  # launch without a sweep.json -> each job's overrides
    for folder in folders:
        for path, record, launched in _outcomes(folder, launch):
            if launched:
                arguments[launched["sweep"]] = launched["arguments"]
            elif path.name in (RESULT, FAILURE):
                unrecorded[record["sweep"]].append(record["overrides"])
            if path.name == FAILURE:
                _add_failure(sweep, path)
            else:
                sweep.runs.append(Run.read(path))
    arguments |= {name: _as_one_command(jobs) for name, jobs in unrecorded.items()}
    sweep.commands.extend(dict.fromkeys(shlex.join(["embedlab", *words]) for words in arguments.values()))
    return sweep


def _outcomes(folder: Path, launch: str | None) -> Iterator[tuple[Path, Record, Record | None]]:
    """Each result or failure file in the order of the jobs, its record, and that of its sweep.json if any.

    A file that an earlier sweep left in the same folder is passed over.
    """
    sweeps = {path.parent: _record(path, "arguments") for path in folder.rglob(SWEEP) if _is_of(path, launch)}
    paths = [path for path in _outcome_files(folder) if _is_of(path, launch)]
    for path in sorted(paths, key=_in_job_order):
        record = _record(path, "overrides")
        launched = next((sweeps[parent] for parent in path.parents if parent in sweeps), None)
        if not launched or launched["sweep"] == record["sweep"]:
            yield path, record, launched


def _add_failure(sweep: SweepResults, path: Path) -> None:
    record = _record(path, "cause", "overrides", "cell")
    sweep.failures.append(Failure(record["cause"], record["overrides"]))
    if record["cell"] and not path.with_name(RESULT).exists():
        sweep.runs.append(Run(Result.from_record(record["cell"])))


def _is_of(path: Path, launch: str | None) -> bool:
    """Whether that launch wrote the file. Without a launch, every file counts."""
    try:
        return launch is None or read_json(path)["sweep"] == launch
    except (ValueError, KeyError, TypeError):  # some other program's file
        return False


def _outcome_files(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*.json") if RUNS.fullmatch(path.name) or path.name == FAILURE)


def _record(path: Path, *keys: str) -> Record:
    """The JSON file's `sweep` and those keys, which it must have."""
    try:
        record = read_json(path)
        if record["format"] > FORMAT:
            raise NewerFormatError(path)
        record = {"sweep": "", "overrides": [], **record}
        return {key: record[key] for key in ("sweep", *keys)}
    except (ValueError, KeyError, TypeError) as error:
        raise EmbedlabError(f"{path} is not a whole {path.stem} file ({error}).") from error


def _as_one_command(jobs: Sequence[Sequence[str]]) -> list[str]:
    """The arguments of one command that covers the jobs, with every value that any of them had."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for job in jobs:
        for override in job:
            key, _, value = override.partition("=")
            values[key][value] = None
    is_sweep = any(len(swept) > 1 for swept in values.values())
    command = ["evaluate", "-m"] if is_sweep else ["evaluate"]
    return command + [f"{key}={','.join(swept)}" for key, swept in values.items()]


def _in_job_order(path: Path) -> list[str]:
    """A sort key under which job 2 comes before job 10."""
    return [part.zfill(12) for part in re.split(r"(\d+)", str(path))]
