"""`embedlab study`: the paper's grid, as several sweeps into one folder."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from embedlab.cli import launch, sweep
from embedlab.cli.command_line import CommandLine
from embedlab.config.compose import LAUNCH
from embedlab.config.overrides import READING_KEYS, Override, first_job, prepare, quoted, values_by_key
from embedlab.config.plan import Plan
from embedlab.config.schema import Settings
from embedlab.config.sweeps import SweepSettings, check_search_of_several_tasks, shared_effort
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

Routes = dict[str, tuple[Override, ...]]
"""For each choice of a group, the user's overrides of settings that this choice has."""


class _Rows(NamedTuple):
    """The rows of the table that one sweep makes."""

    name: str  # for the sweep's subfolder
    overrides: list[Override]


def run(arguments: Sequence[str]) -> None:
    line = CommandLine("evaluate", arguments)
    if line.flags.shell_completion:
        return line.complete()
    overrides = prepare(line.overrides, sweep=True)
    for override in overrides:
        chooses_a_row = override.section == "embedding" and override.key not in READING_KEYS
        if chooses_a_row or override.key in ("combination", "hydra/sweeper"):
            raise EmbedlabError(
                f"A study has its own rows and takes no {override.key}: use `embedlab evaluate -m`."
            )
    if line.only_shows:
        return _show(line, overrides)
    study = _Study(line, overrides)
    # Whether the corpus is parsed is known only after work on it, so the files of all rows are checked.
    every = [SweepSettings(line.composer(stage), stage) for stage in study.stages(parsed=True)]
    study.check_files(every)
    effort = shared_effort(every) if study.also else []
    words = ["study", *arguments]
    for stage in study.stages(parsed=study.check_data()):
        launch.start(line, [*stage, *effort], words, multirun=True)
    folder = sweep.current.folder
    all_ended_well = sweep.finish()
    if folder:  # a job that failed need not cost the user the best of the rest
        study.export_best(folder, words)
    if not all_ended_well:
        sys.exit(1)


class _Study:
    """A study's rows and tasks, and the share of the user's overrides that goes to each."""

    def __init__(self, line: CommandLine, overrides: Sequence[Override]) -> None:
        self.line = line
        given = values_by_key(overrides)
        general = [override for override in overrides if override.section not in ("combination", "task")]
        settings = _first_settings(line, general)
        data = settings.data
        tasks = given.get("task") or ([settings.chosen_task] if settings.chosen_task else [])
        of_task = [override.key for override in overrides if override.is_inside("task")]
        if of_task and not tasks:
            raise EmbedlabError(f"Say which task {of_task[0]} is for, as in task=ner.")
        self.words_only = not tasks and data.usable != data.datasets
        tasks = tasks or [task for task in data.datasets if task in data.usable]
        self.by_task = _route(line, overrides, "task", tasks)
        self.by_combination = _route(line, overrides, "combination", COMBINATIONS)
        self.jobs = [  # one for each task
            _job(line, [*general, Override.of("task", name), *own]) for name, own in self.by_task.items()
        ]
        if len({job.corpus.title for job in self.jobs}) > 1:
            raise EmbedlabError("A study of several tasks needs one corpus: give corpus.path, or data=open.")

        efforts = given.get("effort") or [self.jobs[0].settings.effort]
        self.is_classic = efforts == [CLASSIC]
        self.export = self.jobs[0].export
        also = settings.also or []
        added = [*DISTILLED, *also] if settings.teacher else also
        self.also = [_Rows("also", _choice(line, name)) for name in dict.fromkeys(added)]
        if len(tasks) > 1 and (THOROUGH in efforts or any(map(line.options.searches, also))):
            check_search_of_several_tasks(overrides)

        # The study acts on `export` and `also` itself. Its jobs must not, even if a saved file has them.
        self.general = [override for override in general if override.key not in ("export", "also")]
        if self.export:
            self.general.append(Override.of("export", None))
        if also:
            self.general.append(Override.of("also", None))
        if settings.hold_out is None and (self.export or also or not self.is_classic):
            self.general.append(Override.of("hold_out", True))  # so that word benchmarks count in choosing

    def stages(self, *, parsed: bool) -> list[list[Override]]:
        """The overrides of each sweep. Tasks that get the same overrides share their sweeps."""
        columns: dict[tuple[Override, ...], list[str]] = defaultdict(list)
        for task, own in self.by_task.items():
            columns[own].append(task)
        return [
            [
                Override.of("with_sources", False),
                *rows.overrides,
                Override.of("task", *columns[own]),
                *own,
                *self.general,
                Override.of("hydra.sweep.subdir", f"{number}-{rows.name}/${{hydra.job.num}}"),
            ]
            for number, (rows, own) in enumerate(product(self._rows(parsed=parsed), columns), 1)
        ]

    def check_files(self, sweeps: Sequence[SweepSettings]) -> None:
        """Refuse, before anything is written, a study that would write over a user's file."""
        if self.jobs[0].settings.tagger_files.save:
            raise EmbedlabError(
                "A study trains many taggers: give tagger.save to `embedlab evaluate` or `tag`."
            )
        plan = Plan("evaluate", writes=self.export.targets if self.export else [])
        for settings in sweeps:
            with settings.composer.active():
                plan.add_sweep(settings.config, settings.composer.loader)
        plan.check()
        if self.export:
            self.export.check(plan.reads)

    def check_data(self) -> bool:
        """Meet a fault in the data once, rather than in every job. Returns whether the corpus is parsed."""
        job = self.jobs[0]
        tasks = [other.task() for other in self.jobs]
        job.check(job.random_baseline().source, tasks)
        for task in tasks:
            task.check_data()
        corpora = [other.corpus.entry(job.workspace) for other in self.jobs]
        if len({corpus.key for corpus in corpora}) > 1:
            raise EmbedlabError(
                "A study of several tasks needs one corpus, but each task leaves its own dev and test texts "
                f"out of {job.corpus.title}: study one task at a time, or give a corpus.path without them."
            )
        if self.words_only:
            names = ", ".join(self.by_task)
            progress.note(f"Scoring your corpus on {names}. Add data=open for tagging, RW and MEN.")
        parsed = bool(corpora[0].metadata["parsed"])
        if not parsed:
            if self.is_classic:
                outcome = "and the Best set are left out"
            else:
                outcome = "is left out, and structured replaces it in the Best set"
            progress.note(f"The corpus has no parse, so deps {outcome}: `embedlab parse` makes one.")
        if any(task.kind.baselines for task in tasks) and not job.settings.teacher:
            progress.note("teacher=NAME adds vectors that are distilled from a transformer.")
        return parsed

    def export_best(self, folder: Path, words: Sequence[str]) -> None:
        """Export the embedding that dev data chose. In another format, it is scored on the first task."""
        from embedlab.results.grid import Grid
        from embedlab.results.recommendation import choose
        from embedlab.results.sweeps import read_sweep

        if not self.export:
            return
        choice = choose(Grid.of(read_sweep(folder, launch=LAUNCH).runs))
        if not (choice and choice.embedding):
            raise EmbedlabError(f"{self.export.path} is not written, since no embedding is recommended.")
        line = CommandLine("export", choice.embedding.export)  # as the winner's result records it
        overrides = list(line.overrides)
        format_overrides = self.jobs[0].settings.export.format_overrides()
        if format_overrides and all(override.key != "task" for override in overrides):
            task, own = next(iter(self.by_task.items()))
            sections = {"hold_out", *line.options.task_sections}
            scoring = [override for override in self.general if override.section in sections]
            overrides += first_job([Override.of("task", task), *own, *scoring])
        overrides += [*format_overrides, Override.of("export", quoted(str(self.export.path)))]
        launch.start(line, overrides, words, multirun=False)

    def _rows(self, *, parsed: bool) -> list[_Rows]:
        models, sets = list(MODELS), list(SETS)
        if not self.is_classic:
            models += BEYOND_CLASSIC
        if not parsed:
            models = [name for name in models if name not in _NEED_A_PARSE]
            sets = [name for name in sets if name not in _NEED_A_PARSE]
            if not self.is_classic:
                sets.append("best_raw")
        combined = [
            _Rows(name, [Override.of("embedding", *sets), Override.of("combination", name), *own])
            for name, own in self.by_combination.items()
        ]
        return [_Rows("single", [Override.of("embedding", *models)]), *combined, *self.also]


def _show(line: CommandLine, overrides: Sequence[Override]) -> None:
    """Show the settings of the study's first job."""
    shown = [override for override in overrides if not override.is_inside("combination")]
    tasks = values_by_key(overrides).get("task", [])
    if len(tasks) > 1:
        own = _route(line, overrides, "task", tasks)[tasks[0]]
        shown = [override for override in shown if override in own or not override.is_inside("task")]
    line.show(first_job(shown))


def _choice(line: CommandLine, name: str) -> list[Override]:
    """The overrides for an item of `also`, which is a choice of `embedding` or else a file."""
    choices = [*line.options.names("embedding"), *line.options.combined]
    if name in choices:
        return [Override.of("embedding", name)]
    if not (expand(name).exists() or hub.is_name(name)):
        raise EmbedlabError(f"also has {name!r}, which is no file or embedding: {suggest(name, choices)}")
    return [Override.of("embedding", "custom"), Override.of("embedding.sources", [quoted(name)])]


def _route(line: CommandLine, overrides: Sequence[Override], group: str, names: Sequence[str]) -> Routes:
    """Share out the overrides within a group among these choices of it. Refuse one that no choice has."""
    wanted = [override for override in overrides if override.is_inside(group)]
    shared = (line.options.file("evaluate") or {}).get(group, {})
    routes = {}
    for name in names:
        node = {**line.options.node(group, name), **shared}
        routes[name] = tuple(override for override in wanted if override.key.split(".")[1] in node)
    unused = set(wanted).difference(*routes.values())
    if unused:
        raise EmbedlabError(f"No {group} of this study has the setting {min(one.key for one in unused)}.")
    return routes


def _first_settings(line: CommandLine, overrides: Sequence[Override]) -> Settings:
    """The settings of the first job of a sweep with these overrides."""
    first = first_job(overrides)
    composer = line.composer(first)
    with composer.active():
        return Settings.of(composer.compose(first), line.options)


def _job(line: CommandLine, overrides: Sequence[Override]) -> "Job":
    from embedlab.config.job import Job  # only now, so that a fault in the settings is reported at once

    return Job(_first_settings(line, overrides))
