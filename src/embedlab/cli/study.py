"""`embedlab study`: the rows that suit the tasks, as several sweeps into one folder."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from embedlab.cli import launch, launchers, study_rows, sweep
from embedlab.cli.command_line import CommandLine
from embedlab.cli.study_plan import Study, route
from embedlab.cli.study_progress import STRONG_TAGGER, Stage, StudyProgress
from embedlab.cli.study_rows import Rows
from embedlab.config.compose import LAUNCH
from embedlab.config.overrides import (
    READING_KEYS,
    Override,
    first_job,
    prepare,
    quoted,
    values_by_key,
)
from embedlab.config.plan import Plan
from embedlab.config.sweeps import SweepSettings, shared_effort
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import naming_the_setting
from embedlab.store.entries import Entry
from embedlab.system import progress

if TYPE_CHECKING:
    from embedlab.results.recommendation import Choice

_FINALISTS = 2  # embeddings that get the strong tagger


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
    study = Study(line, overrides)
    # Whether the corpus is parsed is known only after work on it, so the files of all rows are checked.
    every = [SweepSettings(line.composer(stage), stage) for stage in study.sweeps(study.rows(parsed=True))]
    _check_files(study, every)
    effort = shared_effort(every) if study.also else []
    words = ["study", *arguments]
    with naming_the_setting([pattern for job in study.jobs for pattern in job.settings.inputs]):
        corpus = _check_data(study)
    _run_stages(study, corpus, effort, words)
    folder = sweep.current.folder
    all_ended_well = sweep.finish(with_command=not (study.export or study.saves))
    if folder:  # a job that failed need not cost the user the best of the rest
        try:
            _export_best(study, folder, words)
        finally:  # a baseline can be saved where no embedding is worth exporting
            _save_best(study, folder, words)
    if not all_ended_well:
        sys.exit(1)


def _run_stages(study: Study, corpus: Entry, effort: Sequence[Override], words: Sequence[str]) -> None:
    """Run the sweeps that compare embeddings, and then those of the strong tagger, under one bar."""
    sweeps: list[list[Override]] = []
    stages = []
    for rows in study.rows(parsed=corpus.metadata["parsed"]):
        tokens = corpus.metadata["size"] if rows.trains else 0
        for overrides in study.sweeps([rows], len(sweeps) + 1):
            sweeps.append([*overrides, *effort])
            stages.append(Stage.of(overrides, tokens_trained_on=tokens))
    total = sum(stage.cost for stage in stages) + _FINALISTS * len(study.tagging_tasks) * STRONG_TAGGER
    with progress.bar("study") as update:
        bar = StudyProgress(update, total)
        for overrides, stage in zip(sweeps, stages, strict=True):
            with bar.of(stage):
                launch.start(study.line, overrides, words, multirun=True)
        folder = sweep.current.folder
        for overrides in _final_stages(study, folder, len(sweeps) + 1) if folder else []:
            with bar.of(Stage.of(overrides, job_cost=STRONG_TAGGER)):
                launch.start(study.line, overrides, words, multirun=True)


def _final_stages(study: Study, folder: Path, first: int) -> list[list[Override]]:
    """The sweeps that train the strong tagger on the embeddings which have done best on dev."""
    choice = _choice_in(folder) if study.tagging_tasks else None
    finalists = [row for row in choice.rows if row.is_candidate][:_FINALISTS] if choice else []
    return study.sweeps([study_rows.with_strong_tagger(row, study.tagging_tasks) for row in finalists], first)


def _check_files(study: Study, sweeps: Sequence[SweepSettings]) -> None:
    """Refuse, before anything is written, a study that would write over a user's file."""
    from embedlab.cli import saving

    for kind in study.saves:
        if len(study.tasks_with(kind)) > 1:
            raise EmbedlabError(f"{kind}.save takes one {kind}: study one task of that kind at a time.")
    for job in study.jobs:
        task = job.task(needs_data=False)
        own = {
            kind: path
            for kind, path in study.saves.items()
            if task.predicts == kind or not study.tasks_with(kind)
        }
        saving.check(replace(job, settings=replace(job.settings, saves=own)), "study", task)
    plan = Plan("evaluate", writes=study.export.targets if study.export else [])
    for settings in sweeps:
        with settings.composer.active():
            plan.add_sweep(settings.config, settings.composer.loader)
    plan.check()
    if study.export:
        study.export.check(plan.reads)


def _check_data(study: Study) -> Entry:
    """Meet a fault in the data once, rather than in every job. Returns the corpus."""
    job = study.jobs[0]
    tasks = [other.task() for other in study.jobs]
    job.check(job.random_baseline().source, tasks)
    for task in tasks:
        task.check_data()
    corpora = [other.corpus.entry(job.workspace) for other in study.jobs]
    if len({corpus.key for corpus in corpora}) > 1:
        raise EmbedlabError(
            "A study of several tasks needs one corpus, but each task leaves its own dev and test texts "
            f"out of {job.corpus.title}: study one task at a time, or give a corpus.path without them."
        )
    if study.words_only:
        names = ", ".join(study.by_task)
        progress.note(f"Scoring your corpus on {names}. Add data=open for tagging, RW and MEN.")
    parsed = bool(corpora[0].metadata["parsed"])
    if not (parsed or study.only_texts):
        if study.is_classic:
            outcome = "and the combinations named best are left out"
        else:
            outcome = "is left out, and structured replaces it in the combinations named best_raw"
        progress.note(f"The corpus has no parse, so deps {outcome}: `embedlab parse` makes one.")
    if any(task.kind.scores_texts for task in tasks) and not job.settings.teacher:
        progress.note("teacher=NAME adds vectors that are distilled from a transformer.")
    return corpora[0]


def _export_best(study: Study, folder: Path, words: Sequence[str]) -> None:
    """Export the embedding that dev data chose. In another format, it is scored on the first task."""
    if not study.export:
        return
    choice = _choice_in(folder)
    if not (choice and choice.embedding):
        raise EmbedlabError(f"{study.export.path} is not written, since no embedding is recommended.")
    line = CommandLine("export", choice.embedding.export)  # as the winner's result records it
    overrides = list(line.overrides)
    format_overrides = study.jobs[0].settings.export.format_overrides()
    if format_overrides and all(override.key != "task" for override in overrides):
        task, own = next(iter(study.by_task.items()))
        sections = {"hold_out", *line.options.task_sections}
        scoring = [override for override in study.general if override.section in sections]
        overrides += first_job([Override.of("task", task), *own, *scoring])
    overrides += [*format_overrides, Override.of("export", quoted(str(study.export.path)))]
    launch.start(line, overrides, words, multirun=False)


def _save_best(study: Study, folder: Path, words: Sequence[str]) -> None:
    """Save the predictors of the row that dev data chose, each by a job that finds it in the store."""
    choice = _choice_in(folder) if study.saves else None
    ranked = choice.rows if choice else []
    for kind, path in study.saves.items():
        can_be_kept = (row for row in ranked if row.is_candidate or (row.is_baseline and kind != "tagger"))
        best = next(can_be_kept, None)
        if not best:
            raise EmbedlabError(f"{path} is not written, since nothing is recommended.")
        (task,) = study.tasks_with(kind)
        rows = Rows("best", study_rows.overrides_of(best), [task])
        if task in study.tagging_tasks:
            rows = study_rows.with_strong_tagger(best, [task])
        (stage,) = study.sweeps([rows])
        here = launchers.in_this_process(first_job(stage))
        here += [Override.of(f"{kind}.save", quoted(str(path))), Override.of("floor", False)]
        launch.start(study.line, here, words, multirun=False)


def _choice_in(folder: Path) -> "Choice | None":
    """The order in which dev data puts the rows that this launch has scored so far."""
    from embedlab.results.grid import Grid
    from embedlab.results.recommendation import choose
    from embedlab.results.sweeps import read_sweep

    return choose(Grid.of(read_sweep(folder, launch=LAUNCH).runs))


def _show(line: CommandLine, overrides: Sequence[Override]) -> None:
    """Show the settings of the study's first job."""
    shown = [override for override in overrides if not override.is_inside("combination")]
    tasks = values_by_key(overrides).get("task", [])
    if len(tasks) > 1:
        own = route(line, overrides, "task", tasks)[tasks[0]]
        shown = [override for override in shown if override in own or not override.is_inside("task")]
    line.show(first_job(shown))
