"""`embedlab study`: the paper's grid, as multiruns into one sweep folder."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from embedlab import progress
from embedlab.cli import launch
from embedlab.cli.plan import Plan
from embedlab.config import overrides as typed
from embedlab.config.compose import resolve
from embedlab.config.options import UNCHOSEN
from embedlab.config.overrides import key_of
from embedlab.config.sweeps import Sweep
from embedlab.errors import EmbedlabError

if TYPE_CHECKING:
    from embedlab.config.job import Job

MODELS = ["random", "cbow", "skipgram", "glove", "cslm", "deps"]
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
        if key.partition(".")[0] in ("embedding", "export") or key in ("combination", "hydra/sweeper"):
            raise EmbedlabError(f"A study has its own rows and takes no {key}: use `embedlab evaluate -m`.")
    general = [o for o in overrides if key_of(o).partition(".")[0] not in ("combination", "task")]
    if line.only_shows:
        return line.show(typed.first_job(o for o in overrides if not key_of(o).startswith("combination.")))
    job = _first_job(line, general)
    tasks = typed.values(overrides).get("task") or [job["task"]["name"]] * (UNCHOSEN not in job["task"])
    if not tasks and (keys := [key for key in map(key_of, overrides) if key.startswith("task.")]):
        raise EmbedlabError(f"Say which task {keys[0]} is for, as in task=ner,ws353.")
    words_only = not tasks and job.datasets != job["data"]["datasets"]
    tasks = tasks or [task for task in job["data"]["datasets"] if task in job.datasets]

    by_task, by_combination = (
        _route(line, overrides, "task", tasks),
        _route(line, overrides, "combination", COMBINATIONS),
    )
    plan = Plan(
        "evaluate"
    )  # whether the corpus is parsed is known only after work on it, so this takes all rows
    for stage in _stages(general, by_task, by_combination, parsed=True):
        with (sweep := Sweep(line.composer(stage), stage)).composer.active():
            plan.add_sweep(sweep.config, sweep.composer.loader)
    plan.check()
    parsed = _check_data(
        [_first_job(line, [*general, f"task={task}", *keys]) for task, keys in by_task.items()]
    )
    if words_only:
        progress.note(f"Scoring your corpus on {', '.join(tasks)}. Add data=open for tagging, RW and MEN.")
    if not parsed:
        progress.note(
            "The corpus has no parse, so deps and the Best set are left out: `embedlab parse` makes one."
        )
    for stage in _stages(general, by_task, by_combination, parsed=parsed):
        launch.start(line, stage, ["study", *arguments], multirun=True)
    launch.finish()


def _stages(
    general: Sequence[str], by_task: Routes, by_combination: Routes, *, parsed: bool
) -> list[list[str]]:
    """The overrides of each sweep."""
    models, sets = (",".join(n for n in row if parsed or n not in _NEED_A_PARSE) for row in (MODELS, SETS))
    rows = {"single": [f"embedding={models}"]}
    rows |= {
        name: [f"embedding={sets}", f"combination={name}", *keys] for name, keys in by_combination.items()
    }
    columns: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for task, keys in by_task.items():
        columns[keys].append(task)
    stages = []
    for number, (name, keys) in enumerate(product(rows, columns), 1):
        grid = [*rows[name], f"task={','.join(columns[keys])}", *keys]
        place = f"hydra.sweep.subdir={number}-{name}/${{hydra.job.num}}"
        stages.append(["floor=false", "with_sources=false", *grid, *general, place])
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


def _check_data(jobs: Sequence["Job"]) -> bool:
    """Meet a fault in the data once, rather than in every job. Returns whether the corpus is parsed."""
    job, corpus = jobs[0], jobs[0].text()
    tasks = [job.task(other["task"]) for other in jobs]
    job.check([corpus])
    _ = [task.data for task in tasks]
    return bool(corpus.entry(job.lab).metadata["parsed"])
