"""`embedlab study`: the paper's grid, as multiruns into one sweep folder."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from embedlab.cli import launch
from embedlab.cli import sweep as sweep_state
from embedlab.cli.plan import Plan
from embedlab.config import overrides as typed
from embedlab.config.compose import LAUNCH, resolve, task_is_corpus
from embedlab.config.options import UNCHOSEN
from embedlab.config.overrides import OF_A_FILE, key_of
from embedlab.config.specs import is_search
from embedlab.config.sweeps import Sweep, search_takes_one_task
from embedlab.effort import CLASSIC, THOROUGH
from embedlab.errors import EmbedlabError, suggest
from embedlab.system import hub, progress
from embedlab.system.files import expand

if TYPE_CHECKING:
    from embedlab.config.job import Job

MODELS = ["random", "cbow", "skipgram", "glove", "cslm", "deps"]
BEYOND_CLASSIC = ["structured", "joint"]
DISTILLED = ["distilled", "mix-pca"]  # with a teacher
SETS = ["simple", "best"]
COMBINATIONS = ["concat", "pca", "autoencoder"]
_NEED_A_PARSE = ("deps", "best")

Routes = dict[str, tuple[str, ...]]


def run(arguments: Sequence[str]) -> None:
    line = launch.CommandLine("evaluate", arguments)
    if line.flags.shell_completion:
        return line.show(line.overrides)
    overrides = typed.prepare(line.overrides, sweep=True)
    for key in map(key_of, overrides):
        is_a_row = key.partition(".")[0] == "embedding" and key not in OF_A_FILE
        if is_a_row or key in ("combination", "hydra/sweeper"):
            raise EmbedlabError(f"A study has its own rows and takes no {key}: use `embedlab evaluate -m`.")
    if line.only_shows:
        return _show(line, overrides)
    study = _Study(line, overrides)
    study.check_files()
    for stage in study.stages(parsed=study.check_data()):
        launch.start(line, stage, ["study", *arguments], multirun=True)
    folders = list(sweep_state.current.folders)
    try:
        launch.finish()
    except SystemExit:  # a job failed, which need not cost the user the best of the rest
        study.export_best(folders)
        raise
    study.export_best(folders)


class _Study:
    def __init__(self, line: launch.CommandLine, overrides: Sequence[str]) -> None:
        self.line, given = line, typed.values(overrides)
        general = [o for o in overrides if key_of(o).partition(".")[0] not in ("combination", "task")]
        job = _first_job(line, general)
        tasks = given.get("task") or [job["task"]["name"]] * (UNCHOSEN not in job["task"])
        if not tasks and (keys := [key for key in given if key.startswith("task.")]):
            raise EmbedlabError(f"Say which task {keys[0]} is for, as in task=ner.")
        self.words_only = not tasks and job.datasets != job["data"]["datasets"]
        tasks = tasks or [task for task in job["data"]["datasets"] if task in job.datasets]
        self.by_task = _route(line, overrides, "task", tasks)
        self.by_combination = _route(line, overrides, "combination", COMBINATIONS)
        self.jobs = [
            _first_job(line, [*general, f"task={name}", *keys]) for name, keys in self.by_task.items()
        ]
        own_files = {job["task"].get("train") or job["task"]["name"] for job in self.jobs}
        if len(own_files) > 1 and any(task_is_corpus(job.values) for job in self.jobs):
            raise EmbedlabError("A study of several tasks needs one corpus: give corpus.path, or data=open.")

        efforts = given.get("effort") or [self.jobs[0]["effort"]]
        self.is_classic, self.export, also = efforts == [CLASSIC], job.export, job["also"] or []
        self.general = [o for o in general if key_of(o) not in ("export", "also")]
        self.general += [f"{key}=null" for key in ("export", "also") if job[key]]
        if also and "effort" not in given and task_is_corpus(self.jobs[0].values):
            self.general.append(f"effort={efforts[0]}")  # a vector file alone would get another default
        if job["hold_out"] is None and (self.export or also or not self.is_classic):
            self.general.append("hold_out=true")  # so that word benchmarks count in the recommendation
        self.also = [
            _choice(line, name) for name in dict.fromkeys([*DISTILLED * bool(job["teacher"]), *also])
        ]
        combinations = (line.options.combined[name][1] for name in also if name in line.options.combined)
        searches = THOROUGH in efforts or any(
            is_search(line.options.node("combination", c)) for c in combinations
        )
        if (
            searches
            and tasks[1:]
            and (keys := [key_of(o) for routed in self.by_task.values() for o in routed])
        ):
            raise search_takes_one_task(keys[0])

    def stages(self, *, parsed: bool) -> list[list[str]]:
        rows = _rows(self.by_combination, parsed=parsed, is_classic=self.is_classic, also=self.also)
        return _stages(self.general, self.by_task, rows)

    def check_files(self) -> None:
        """Whether the corpus is parsed is known only after work on it, so the plan takes all rows."""
        if self.jobs[0]["tagger"]["save"]:
            raise EmbedlabError(
                "A study trains many taggers: give tagger.save to `embedlab evaluate` or `tag`."
            )
        plan = Plan("evaluate", writes=self.export.targets if self.export else [])
        for stage in self.stages(parsed=True):
            with (sweep := Sweep(self.line.composer(stage), stage)).composer.active():
                plan.add_sweep(sweep.config, sweep.composer.loader)
        plan.check()
        if self.export:
            self.export.check(plan.reads)

    def export_best(self, folders: Sequence[Path]) -> None:
        """The embedding that dev data chose. In another format, the file is scored on the first task."""
        from embedlab.results.grid import Grid
        from embedlab.results.recommendation import choose
        from embedlab.results.sweeps import read_sweep

        if not (self.export and folders):
            return
        choice = choose(Grid.of(read_sweep(*folders, launch=LAUNCH).runs))
        if not (choice and choice.embedding):
            raise EmbedlabError(f"{self.export.path} is not written, since no embedding is recommended.")
        chosen, how = choice.embedding.export, self.jobs[0].export_overrides
        if how and "task" not in map(key_of, chosen):
            (task, keys), *_ = self.by_task.items()
            of_tasks = (
                o for o in self.general if key_of(o).partition(".")[0] in ("tagger", "analogy", "hold_out")
            )
            chosen = [*chosen, *typed.first_job([f"task={task}", *keys, *of_tasks])]
        launch.run("export", [*chosen, *how, f"export={typed.quoted(str(self.export.path))}"])

    def check_data(self) -> bool:
        """Meet a fault in the data once, rather than in every job. Returns whether the corpus is parsed."""
        job, corpus = self.jobs[0], self.jobs[0].text()
        tasks = [job.task(other["task"]) for other in self.jobs]
        job.check([corpus])
        _ = [task.data for task in tasks]
        parsed = bool(corpus.entry(job.workspace).metadata["parsed"])
        if len({other.text().entry(job.workspace).key for other in self.jobs}) > 1:
            raise EmbedlabError(
                "A study of several tasks needs one corpus, but each task leaves its own dev and test texts "
                f"out of {corpus.title}: study one task at a time, or give a corpus.path without them."
            )
        if self.words_only:
            names = ", ".join(self.by_task)
            progress.note(f"Scoring your corpus on {names}. Add data=open for tagging, RW and MEN.")
        if not parsed:
            outcome = "is left out, and structured replaces it in the Best set"
            outcome = "and the Best set are left out" if self.is_classic else outcome
            progress.note(f"The corpus has no parse, so deps {outcome}: `embedlab parse` makes one.")
        if any(task.kind.baselines for task in tasks) and not job["teacher"]:
            progress.note("teacher=NAME adds vectors that are distilled from a transformer.")
        return parsed


def _show(line: launch.CommandLine, overrides: Sequence[str]) -> None:
    """The settings of the first job."""
    task = typed.values(overrides).get("task", [])
    routed = _route(line, overrides, "task", task)[task[0]] if task[1:] else overrides
    shown = (o for o in overrides if o in routed or not key_of(o).startswith("task."))
    line.show(typed.first_job(o for o in shown if not key_of(o).startswith("combination.")))


def _choice(line: launch.CommandLine, name: str) -> list[str]:
    """The overrides for an item of `also`: a choice of `embedding`, or else a file."""
    if name in line.options.names("embedding") or name in line.options.combined:
        return [f"embedding={name}"]
    if not (expand(name).exists() or hub.is_name(name)):
        names = [*line.options.names("embedding"), *line.options.combined]
        raise EmbedlabError(f"also has {name!r}, which is no file or embedding: {suggest(name, names)}")
    return ["embedding=custom", f"embedding.sources=[{typed.quoted(name)}]"]


def _rows(
    by_combination: Routes, *, parsed: bool, is_classic: bool, also: Sequence[list[str]]
) -> list[tuple[str, list[str]]]:
    """Each sweep's name and overrides."""
    models = MODELS + BEYOND_CLASSIC * (not is_classic)
    sets = SETS + ["best_raw"] * (not parsed and not is_classic)
    singles, several = (
        ",".join(n for n in row if parsed or n not in _NEED_A_PARSE) for row in (models, sets)
    )
    rows = [("single", [f"embedding={singles}"])]
    for name, keys in by_combination.items():
        rows.append((name, [f"embedding={several}", f"combination={name}", *keys]))
    return rows + [("also", overrides) for overrides in also]


def _stages(
    general: Sequence[str], by_task: Routes, rows: Sequence[tuple[str, list[str]]]
) -> list[list[str]]:
    """The overrides of each sweep."""
    columns: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for task, keys in by_task.items():
        columns[keys].append(task)
    stages = []
    for number, ((name, row), keys) in enumerate(product(rows, columns), 1):
        grid = [*row, f"task={','.join(columns[keys])}", *keys]
        place = f"hydra.sweep.subdir={number}-{name}/${{hydra.job.num}}"
        stages.append(["with_sources=false", *grid, *general, place])
    return stages


def _route(line: launch.CommandLine, overrides: Sequence[str], group: str, names: Sequence[str]) -> Routes:
    """For each choice, those of the group's overrides that name a setting which it has."""
    wanted = [override for override in overrides if key_of(override).startswith(f"{group}.")]
    shared = (line.options.file("evaluate") or {}).get(group, {})
    nodes = {name: {**line.options.node(group, name), **shared} for name in names}
    routed = {
        name: tuple(o for o in wanted if key_of(o).split(".")[1] in node) for name, node in nodes.items()
    }
    if unused := set(wanted).difference(*routed.values()):
        raise EmbedlabError(f"No {group} of this study has the setting {key_of(min(unused))}.")
    return routed


def _first_job(line: launch.CommandLine, overrides: Sequence[str]) -> "Job":
    with (composer := line.composer(first := typed.first_job(overrides))).active():
        resolve(config := composer.compose(first))  # before the wait for the libraries
        from embedlab.config.job import Job

        return Job(config, line.options)
