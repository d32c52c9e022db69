"""A study's tasks and sweeps, and the share of the user's overrides that goes to each."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from embedlab.cli import study_rows
from embedlab.cli.command_line import CommandLine
from embedlab.cli.study_rows import Routes, Rows
from embedlab.config.overrides import (
    SAVE_KEYS,
    Override,
    first_job,
    values_by_key,
)
from embedlab.config.schema import Settings
from embedlab.config.sweeps import check_search_of_several_tasks
from embedlab.effort import CLASSIC, THOROUGH
from embedlab.errors import EmbedlabError

if TYPE_CHECKING:
    from embedlab.config.job import Job


class Study:
    """What a study is to do, by the command line."""

    def __init__(self, line: CommandLine, overrides: Sequence[Override]) -> None:
        from embedlab.tasks.tagging.task import WordTagging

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
        self.by_task = route(line, overrides, "task", tasks)
        self.jobs = [  # one for each task
            _job(line, [*general, Override.of("task", name), *own]) for name, own in self.by_task.items()
        ]
        if len({job.corpus.title for job in self.jobs}) > 1:
            raise EmbedlabError("A study of several tasks needs one corpus: give corpus.path, or data=open.")

        efforts = given.get("effort") or [self.jobs[0].settings.effort]
        self.is_classic = efforts == [CLASSIC]
        kinds = {name: job.task(needs_data=False).kind for name, job in zip(tasks, self.jobs, strict=True)}
        # Outside `classic`, these tasks get more than the paper's study.
        fitted = {} if self.is_classic else kinds
        self.text_tasks = [name for name, kind in fitted.items() if kind.scores_texts]
        self.only_texts = len(self.text_tasks) == len(tasks)
        self.adds_lexical = not ("lexical" in given or settings.lexical)
        self.tagging_tasks = [name for name, kind in fitted.items() if issubclass(kind, WordTagging)]
        if settings.tagger_model:
            self.tagging_tasks = []
        combinations = ["concat"] if self.only_texts else study_rows.COMBINATIONS
        self.by_combination = route(line, overrides, "combination", combinations)
        self.export = self.jobs[0].export
        also = settings.also or []
        added = [*study_rows.DISTILLED, *also] if settings.teacher else also
        self.also = [study_rows.added(line.options, name) for name in dict.fromkeys(added)]
        if len(tasks) > 1 and (THOROUGH in efforts or any(map(line.options.searches, also))):
            check_search_of_several_tasks(overrides)

        # The study acts on these itself. Its jobs must not, even if a saved file has them.
        self.saves = settings.saves
        self.general = [
            override for override in general if override.key not in ("export", "also", *SAVE_KEYS)
        ]
        self.general += [Override.of(f"{kind}.save", None) for kind in self.saves]
        if "with_sources" not in given:
            self.general.append(Override.of("with_sources", False))
        if self.export:
            self.general.append(Override.of("export", None))
        if also:
            self.general.append(Override.of("also", None))
        if settings.hold_out is None and (self.export or also or not self.is_classic):
            self.general.append(Override.of("hold_out", True))  # so that word benchmarks count in choosing

    def tasks_with(self, kind: str) -> list[str]:
        """The names of the tasks that fit a predictor of that kind."""
        tasks = zip(self.by_task, self.jobs, strict=True)
        return [name for name, job in tasks if job.task(needs_data=False).predicts == kind]

    def rows(self, *, parsed: bool) -> list[Rows]:
        """The paper's rows, or for text tasks those that can win there, and then the user's."""
        rows = []
        if not self.only_texts:
            rows += study_rows.of_the_paper(self.by_combination, is_classic=self.is_classic, parsed=parsed)
        if not self.text_tasks:
            return [*rows, *self.also]
        likely = [*study_rows.for_texts(self.by_combination["concat"]), *self.also]
        return [
            *rows,
            *likely,
            *(study_rows.with_lexical(likely, self.text_tasks) if self.adds_lexical else []),
        ]

    def sweeps(self, rows: Sequence[Rows], first: int = 1) -> list[list[Override]]:
        """The overrides of each sweep for those rows. Tasks that get the same ones share a sweep."""
        sweeps: list[list[Override]] = []
        for some in rows:
            columns: dict[tuple[Override, ...], list[str]] = defaultdict(list)
            for task in some.tasks or self.by_task:
                columns[self.by_task[task]].append(task)
            fixed = {override.key for override in some.overrides}
            for own, tasks in columns.items():
                subfolder = f"{first + len(sweeps)}-{some.name}/${{hydra.job.num}}"
                sweeps.append(
                    [
                        *some.overrides,
                        Override.of("task", *tasks),
                        *own,
                        *(override for override in self.general if override.key not in fixed),
                        Override.of("hydra.sweep.subdir", subfolder),
                    ]
                )
        return sweeps


def route(line: CommandLine, overrides: Sequence[Override], group: str, names: Sequence[str]) -> Routes:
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
