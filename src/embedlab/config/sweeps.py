"""A sweep before it starts: what its jobs must know of each other, and the config of each."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from hydra._internal.config_loader_impl import get_overrides_dirname
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from embedlab.config import exported, inputs
from embedlab.config.compose import Composer
from embedlab.config.overrides import first_job, key_of, values
from embedlab.config.specs import is_search
from embedlab.datasets.pretrained import OF_FILES
from embedlab.effort import STANDARD, THOROUGH
from embedlab.errors import EmbedlabError

_nodes: dict[tuple[str, ...], Any] = {}  # the stages of a study share them


class Sweep:
    """Or a single run. A value counts the same in an override, in `hydra.sweeper.params` and in a file."""

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        self.composer = composer
        sweeper = ((composer.primary or {}).get("hydra") or {}).get("sweeper") or {}
        with composer.active():
            swept = values([*_params(sweeper), *overrides])
        self.overrides = [self._forced(override, swept) for override in overrides]
        self.config = composer.compose(self.overrides, RunMode.MULTIRUN)
        self.values = values([*_params(self.config.hydra.sweeper), *overrides])
        self.has_sweeper = has_sweeper(self.config.hydra)

    def nodes(self, group: str) -> list[Any]:
        """Of the group, for each choice that a job has."""
        if self.values.get(group, [])[1:]:
            return [self.composer.options.node(group, name) for name in self.values[group]]
        return [_raw(self.config[group])] if group in list(self.config) else []

    def completed(self) -> list[str]:
        """The overrides, with what one job cannot know: the sweep's tasks, and whether any job searches."""
        if self.has_sweeper and self.composer.command != "evaluate":
            raise EmbedlabError("A sweeper needs a dev score to raise: use it with `embedlab evaluate`.")
        has_path = "embedding.path" in self.values or inputs.text(self.config, "embedding.path")
        if has_path and all("sources" in node for node in self.nodes("embedding")):
            raise EmbedlabError(
                "embedding.path needs embedding=file. To combine a file with others, write embedding=custom "
                "'embedding.sources=[glove,my.vec]'."
            )
        searches = [is_search(node) for node in self.nodes("combination")]
        options = self.composer.options
        rows = [
            options.combined[name]
            for name in self.values.get("embedding", [])
            if "-" in name and name in options.combined
        ]
        searches += [is_search(options.node("combination", name)) for _, name in rows]
        if THOROUGH in (efforts := self.values.get("effort") or [inputs.text(self.config, "effort")]):
            searches = [name == THOROUGH or search for name in efforts for search in searches]
        added = {"hold_out": "true"} if self.has_sweeper or (any(searches) and not all(searches)) else {}
        if any(searches) and (tasks := self.values.get("task", []))[1:]:
            if keys := [key for key in self.values if key.startswith("task.")]:
                raise search_takes_one_task(keys[0])
            added["auto.tasks"] = f"[{','.join(tasks)}]"
        unset = [key for key in added if key not in self.values and inputs.value(self.config, key) is None]
        return [*self.overrides, *(f"{key}={added[key]}" for key in unset), *self._alike()]

    def _mixes_files_with_models_of_the_task(self) -> bool:
        """Whether some rows may train on task.train, which sets their effort, and others read files."""
        if (
            "task.train" not in self.values
            or "corpus.path" in self.values
            or "user_datasets" not in self.config.data
        ):
            return False
        names = set(self.values.get("embedding", []))
        may_read, may_train = names & {*OF_FILES, "custom"}, names - OF_FILES
        return len(names) > 1 and bool(may_read and may_train)

    def _alike(self) -> list[str]:
        """Exports, and a task that is the corpus, bring defaults that must not differ within a sweep."""
        found = [exported.scoring(path.strip("'\"")) for path in self.values.get("embedding.path", [])]
        found = found if len(found) > 1 else []
        if self._mixes_files_with_models_of_the_task():
            found.insert(0, {"effort": STANDARD})
        given = {*self.values, *(self.composer.primary or {})}
        shared = {
            key: values[key]
            for values in found[::-1]
            for key in values.keys() & {"effort", "unknown"} - given
        }
        return [f"{key}={value}" for key, value in shared.items()]

    def _forced(self, override: str, swept: dict[str, list[str]]) -> str:
        """Hydra checks a sweep's keys against each group's default, which may lack what the choices have."""
        group, _, key = key_of(override).partition(".")
        names = swept.get(group, []) if group in ("combination", "task", "model") else []
        shared = key and names[1:] and all(key in self.composer.options.node(group, name) for name in names)
        return f"++{override.lstrip('+')}" if shared else override


def search_takes_one_task(key: str) -> EmbedlabError:
    return EmbedlabError(
        f"With {key}, a search takes one task=, and others in auto.tasks. data.datasets.ner and the like "
        "choose the data sets of several."
    )


def has_sweeper(hydra: Any) -> bool:
    """One that chooses the jobs by their scores."""
    return not hydra.sweeper._target_.endswith("BasicSweeper")


def job_configs(sweep: DictConfig, loader: ConfigLoader) -> Iterator[DictConfig]:
    """Each is valid until the next is asked for.

    Composing one takes Hydra a good part of a second. So each choice of a group is composed once, rather than
    each job, and the jobs are made by exchanging those nodes and the swept values within one config.
    """
    parser = OverridesParser.create(loader)
    parse = cache(parser.parse_override)
    typed = [*_params(sweep.hydra.sweeper), *_raw(sweep.hydra.overrides.task)]
    if has_sweeper(sweep.hydra):  # it tries some of its many points, which differ in numbers
        typed = [
            first_job([o])[0] if parse(o).is_interval_sweep() or parse(o).is_range_sweep() else o
            for o in typed
        ]
    (jobs,) = BasicSweeper.split_arguments(parser.parse_overrides(typed), None)
    first = jobs[0]
    config = loader.load_sweep_config(sweep, first)
    base, groups = _raw(config), set(config.hydra.runtime.choices)
    swept = [place for place, override in enumerate(first) if any(job[place] != override for job in jobs)]

    def node(place: int, choice: str) -> Any:
        """None for a choice that reaches beyond its own node."""
        group = key_of(choice)
        if choice == first[place]:
            return base.get(group)
        key = (str(sweep.hydra.job.config_name), choice, *(o for o in first if o.startswith(f"{group}.")))
        if key not in _nodes:
            other = _raw(loader.load_sweep_config(sweep, [*first[:place], choice, *first[place + 1 :]]))
            _nodes[key] = other.get(group) if _without(other, group) == _without(base, group) else None
        return _nodes[key]

    for number, job in enumerate(jobs):
        chosen = {job[place]: node(place, job[place]) for place in swept if key_of(job[place]) in groups}
        plain = {key_of(job[place]): parse(job[place]).value() for place in swept if job[place] not in chosen}
        if None in chosen.values() or any(isinstance(value, dict) for value in plain.values()):
            composed = loader.load_sweep_config(sweep, job)
        else:
            composed = config
            for choice, content in chosen.items():
                with open_dict(composed):
                    composed[key_of(choice)] = content
                composed.hydra.runtime.choices[key_of(choice)] = parse(choice).value()
            for key, value in plain.items():
                OmegaConf.update(composed, key, value, merge=False, force_add=True)
            naming = composed.hydra.job.config.override_dirname
            composed.hydra.job.override_dirname = get_overrides_dirname(
                list(map(parse, job)), naming.exclude_keys, naming.item_sep, naming.kv_sep
            )
        composed.hydra.job.id = composed.hydra.job.num = number
        yield composed


def _params(sweeper: Any) -> list[str]:
    return [f"{key}={value}" for key, value in (sweeper.get("params") or {}).items()]


def _raw(node: Any) -> Any:
    """With its interpolations as written."""
    return OmegaConf.to_container(node)


def _without(config: dict[str, Any], group: str) -> list[Any]:
    rest = {name: value for name, value in config.items() if name not in (group, "hydra")}
    return [rest, config["hydra"]["sweep"], config["hydra"]["output_subdir"]]
