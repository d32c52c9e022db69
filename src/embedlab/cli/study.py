"""`embedlab study`: the paper's grid, as multiruns into one sweep folder."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from embedlab import progress
from embedlab.cli import conf, hydra_app, translate
from embedlab.cli.arguments import key_of, prepare, values_of
from embedlab.errors import EmbedlabError

MODELS = ["random", "cbow", "skipgram", "glove", "cslm", "deps"]
SETS = ["simple", "best"]
COMBINATIONS = ["concat", "pca", "autoencoder"]
_NEED_A_PARSE = ("deps", "best")

Routes = dict[str, tuple[str, ...]]


def run(arguments: Sequence[str]) -> None:
    overrides = prepare([a for a in arguments if a not in ("-m", "--multirun")], sweep=True)
    keys = list(map(key_of, overrides))
    for key in keys:
        if key.partition(".")[0] in ("embedding", "export") or key == "combination":
            raise EmbedlabError(f"A study has its own rows and takes no {key}: use `embedlab evaluate -m`.")
        if key.startswith("task.") and "task" not in keys:
            raise EmbedlabError(f"Say which task {key} is for, as in task=ner,ws353.")
    general = [o for o in overrides if key_of(o).partition(".")[0] not in ("combination", "task")]
    config = hydra_app.compose("evaluate", _first_job(general))
    words_only = config["corpus"]["path"] and not {"data", "task"} & set(keys)
    if "task" in keys:
        tasks = values_of(overrides[keys.index("task")])
    else:
        available = translate.datasets(config, data_chosen="data" in keys)
        tasks = [task for task in config["data"]["datasets"] if task in available]

    by_task, by_combination = _route(overrides, "task", tasks), _route(overrides, "combination", COMBINATIONS)
    # Whether the corpus is parsed is known only after work on it, so this takes the fullest study.
    hydra_app.check_stages("evaluate", _stages(general, by_task, by_combination, parsed=True))
    parsed = _check_data(general, by_task)
    if words_only:
        progress.note(f"Scoring your corpus on {', '.join(tasks)}. Add data=open for tagging, RW and MEN.")
    if not parsed:
        progress.note(
            "The corpus has no parse, so deps and the Best set are left out: `embedlab parse` makes one."
        )
    stages = _stages(general, by_task, by_combination, parsed=parsed)
    for stage in stages:
        hydra_app.run("evaluate", stage, last=stage is stages[-1], typed=["study", *arguments])


def _stages(
    general: Sequence[str], by_task: Routes, by_combination: Routes, *, parsed: bool
) -> list[list[str]]:
    """The arguments of each sweep."""
    models, sets = (",".join(n for n in row if parsed or n not in _NEED_A_PARSE) for row in (MODELS, SETS))

    rows = {"single": [f"embedding={models}"]}
    rows |= {name: [f"embedding={sets}", f"combination={name}", *own] for name, own in by_combination.items()}
    columns: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for task, own in by_task.items():
        columns[own].append(task)
    stages = []
    for number, (name, own) in enumerate(product(rows, columns), 1):
        grid = [*rows[name], f"task={','.join(columns[own])}", *own]
        place = f"hydra.sweep.subdir={number}-{name}/${{hydra.job.num}}"
        stages.append(["-m", "floor=false", "with_sources=false", *grid, *general, place])
    return stages


def _route(overrides: Sequence[str], group: str, names: Sequence[str]) -> Routes:
    """For each choice, those of the group's overrides that name a setting of its own."""
    wanted = [override for override in overrides if key_of(override).startswith(f"{group}.")]
    shared = conf.shared_keys(group)
    routed = {
        name: tuple(o for o in wanted if key_of(o).split(".")[1] in [*conf.option(group, name), *shared])
        for name in names
    }
    if unused := set(wanted).difference(*routed.values()):
        raise EmbedlabError(f"No {group} of this study has the setting {key_of(min(unused))}.")
    return routed


def _first_job(overrides: Sequence[str]) -> list[str]:
    chosen = (override for override in overrides if not key_of(override).startswith("hydra"))
    return [f"{override.partition('=')[0]}={values_of(override)[0]}" for override in chosen]


def _check_data(general: Sequence[str], by_task: Routes) -> bool:
    """Meet a fault in the data once, rather than in every job. Returns whether the corpus is parsed."""
    from embedlab.cli.jobs import make_lab
    from embedlab.experiment.inputs import load_task_data, require_licensed

    tasks = []
    for task, own in by_task.items():
        config = hydra_app.compose("evaluate", _first_job([*general, f"task={task}", *own]))
        tasks.append(translate.task(config, data_chosen="data" in map(key_of, general)))
    lab = make_lab(config)
    require_licensed(translate.corpus(config), tasks, lab.data_dir, lab.parser)
    for recipe in tasks:
        load_task_data(recipe, lab.data_dir)
    return bool(lab.corpus(translate.corpus(config)).metadata["parsed"])
