"""`embedlab study`: the paper's grid, as multiruns into one sweep folder."""

from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser

from embedlab import progress
from embedlab.cli import conf, hydra_app, translate
from embedlab.cli.arguments import key_of, quote_paths
from embedlab.errors import EmbedlabError

MODELS = ["random", "cbow", "skipgram", "glove", "cslm", "deps"]
SETS = ["simple", "best"]
COMBINATIONS = ["concat", "pca", "autoencoder"]
_NEED_A_PARSE = ("deps", "best")


def run(arguments: Sequence[str]) -> None:
    overrides = quote_paths(["-m", *(a for a in arguments if a not in ("-m", "--multirun"))])[1:]
    for key in map(key_of, overrides):
        if key.partition(".")[0] in ("embedding", "export") or key == "combination":
            raise EmbedlabError(
                f"A study has its own 12 rows and takes no {key}: use `embedlab evaluate -m`."
            )
    general = [override for override in overrides if not key_of(override).startswith("combination.")]
    by_combination = {name: _for_combination(name, overrides) for name in COMBINATIONS}
    if unused := set(overrides).difference(general, *by_combination.values()):
        raise EmbedlabError(f"No combination has the setting {key_of(min(unused))}.")

    tasks, parsed = _survey(general)
    if not parsed:
        progress.note("The corpus has no parse, so deps and the Best set are left out.")
    models, sets = (
        ",".join(n for n in names if parsed or n not in _NEED_A_PARSE) for names in (MODELS, SETS)
    )
    general = [override for override in general if key_of(override) != "task"]
    stages = [("single", [f"embedding={models}"])]
    stages += [
        (name, [f"embedding={sets}", f"combination={name}", *own]) for name, own in by_combination.items()
    ]
    for number, (name, grid) in enumerate(stages, 1):
        place = [f"hydra.sweep.subdir={number}-{name}/${{hydra.job.num}}"]
        ending = [f"hydra.callbacks.summary.last={number == len(stages)}"]
        hydra_app.run(
            "evaluate", ["-m", "floor=false", *grid, f"task={','.join(tasks)}", *general, *place, *ending]
        )


def _for_combination(name: str, overrides: Sequence[str]) -> list[str]:
    keys = {f"combination.{key}" for key in conf.option("combination", name)}
    return [override for override in overrides if key_of(override) in keys]


def _survey(overrides: Sequence[str]) -> tuple[list[str], bool]:
    """The tasks to run, and whether the corpus is parsed. A fault in the data is met here, once."""
    chosen = {o.key_or_group: o for o in OverridesParser.create().parse_overrides(list(overrides))}
    values = {
        key: list(o.sweep_string_iterator()) if o.is_sweep_override() else [o.get_value_element_as_str()]
        for key, o in chosen.items()
    }
    first = [
        f"{chosen[key].get_key_element()}={values[key][0]}" for key in chosen if not key.startswith("hydra")
    ]
    config = hydra_app.compose("evaluate", first)
    data_chosen = "data" in chosen
    tasks = values.get("task") or list(translate.datasets(config, data_chosen=data_chosen))
    if words_only := "task" not in chosen and config["corpus"]["path"] and not data_chosen:
        tasks = list(filter(config["data"]["datasets"].__contains__, tasks))  # those that need no data_dir
    from embedlab.cli.jobs import make_lab
    from embedlab.experiment.inputs import load_task_data

    lab = make_lab(config)
    for task in tasks:
        own = hydra_app.compose("evaluate", [*(o for o in first if key_of(o) != "task"), f"task={task}"])
        load_task_data(translate.task(own, data_chosen=data_chosen), lab.data_dir)
    parsed = lab.corpus(translate.corpus(config)).facts["parsed"]
    if words_only:
        progress.note(f"Scoring your corpus on {', '.join(tasks)}. Add data=open for tagging, RW and MEN.")
    return tasks, parsed
