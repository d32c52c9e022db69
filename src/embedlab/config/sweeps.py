"""A sweep before it starts: what its jobs must know of each other, and the config of each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from embedlab.config import inputs
from embedlab.config.compose import Composer
from embedlab.config.defaults import export_scoring, task_is_corpus
from embedlab.config.overrides import Override, values_by_key
from embedlab.config.specs import is_search
from embedlab.effort import STANDARD, THOROUGH
from embedlab.errors import EmbedlabError

_composed_nodes: dict[tuple[object, ...], Any] = {}  # a cache, which the sweeps of a study share


class SweepSettings:
    """The settings of all the jobs of a sweep, or of a single run.

    A value counts the same in an override, in `hydra.sweeper.params` and in a file.
    """

    def __init__(self, composer: Composer, overrides: Sequence[Override]) -> None:
        self.composer = composer
        sweeper = ((composer.primary or {}).get("hydra") or {}).get("sweeper") or {}
        with composer.active():
            swept = values_by_key([*_params(sweeper), *overrides])
        self.overrides = [self._forced(override, swept) for override in overrides]
        self.config = composer.compose(self.overrides, RunMode.MULTIRUN)
        self.values = values_by_key([*_params(self.config.hydra.sweeper), *overrides])
        self.has_sweeper = has_sweeper(self.config.hydra)

    def completed(self) -> list[Override]:
        """The overrides, and after them those that no job could work out from its own settings alone."""
        if self.has_sweeper and self.composer.command != "evaluate":
            raise EmbedlabError("A sweeper needs a dev score to raise: use it with `embedlab evaluate`.")
        if self.sets("embedding.path") and all("sources" in node for node in self._nodes("embedding")):
            raise EmbedlabError(
                "embedding.path needs embedding=file. To combine a file with others, write embedding=custom "
                "'embedding.sources=[glove,my.vec]'."
            )
        return [*self.overrides, *self._for_searches(), *self._shared_defaults()]

    def sets(self, key: str) -> bool:
        """Whether a key whose default is null has been set."""
        return key in self.values or inputs.value(self.config, key) is not None

    def chooses(self, key: str) -> bool:
        """Whether the user has given a key of the top level, and so has not left it to its default."""
        return key in self.values or key in (self.composer.primary or {})

    def _nodes(self, group: str) -> list[Any]:
        """The group's node, as it is written, for each choice that some job has."""
        names = self.values.get(group, [])
        if len(names) > 1:
            return [self.composer.options.node(group, name) for name in names]
        return [_as_written(self.config[group])] if group in list(self.config) else []

    def _for_searches(self) -> list[Override]:
        """The overrides that score all jobs on the same items, and give a search all the sweep's tasks."""
        searches = [is_search(node) for node in self._nodes("combination")]
        options = self.composer.options
        searches += [
            options.searches(row) for row in self.values.get("embedding", []) if row in options.combined
        ]
        efforts = self.values.get("effort") or [inputs.text(self.config, "effort")]
        searches = [effort == THOROUGH or search for effort in efforts for search in searches]
        added = []
        if self.has_sweeper or (any(searches) and not all(searches)):
            added.append(Override.of("hold_out", True))
        tasks = self.values.get("task", [])
        if any(searches) and len(tasks) > 1:
            check_search_of_several_tasks(self.overrides + _params(self.config.hydra.sweeper))
            added.append(Override.of("auto.tasks", tasks))
        return [override for override in added if not self.sets(override.key)]

    def _shared_defaults(self) -> list[Override]:
        """The overrides that give all rows one `effort` and one `unknown`, where the defaults differ."""
        shared = {}
        if any(len(self.values.get(key, [])) > 1 for key in ("embedding", "embedding.sources")):
            shared = {override.key: override for override in shared_effort([self])}
        paths = self.values.get("embedding.path", [])
        if len(paths) > 1:
            for path, key in product(paths, ("effort", "unknown")):
                value = export_scoring(path.strip("'\"")).get(key)
                if value and not self.chooses(key):
                    shared.setdefault(key, Override.of(key, value))
        return list(shared.values())

    def _forced(self, override: Override, swept: dict[str, list[str]]) -> Override:
        """The override with ++, if it sets a key that every swept choice of its group has.

        Hydra checks a sweep's keys against each group's default, which may lack that key.
        """
        group, _, key = override.key.partition(".")
        names = swept.get(group, []) if group in ("combination", "task", "model") else []
        if key and len(names) > 1 and all(key in self.composer.options.node(group, name) for name in names):
            return replace(override, prefix="++")
        return override


def shared_effort(sweeps: Sequence[SweepSettings]) -> list[Override]:
    """The override that makes the rows of a launch comparable, if only some train on the task's own tags.

    Those have a corpus of the user's, and so effort=standard, which a row that reads a file would not get.
    """
    train_on_task = set()
    for sweep in sweeps:
        if sweep.sets("task.train") and not sweep.chooses("effort"):
            with sweep.composer.active():
                train_on_task |= set(map(task_is_corpus, job_configs(sweep.config, sweep.composer.loader)))
    return [Override.of("effort", STANDARD)] if len(train_on_task) > 1 else []


def check_search_of_several_tasks(overrides: Iterable[Override]) -> None:
    """Refuse a setting of `task`, since a search on several tasks could not tell whose it is."""
    keys = [override.key for override in overrides if override.is_inside("task")]
    if keys:
        raise EmbedlabError(
            f"With {keys[0]}, a search takes one task=, and others in auto.tasks. data.datasets.ner and the "
            "like choose the data sets of several."
        )


def has_sweeper(hydra: Any) -> bool:
    """Whether a sweeper such as Optuna chooses the jobs by their scores, by the config's section `hydra`."""
    return not hydra.sweeper._target_.endswith("BasicSweeper")


def job_configs(sweep: DictConfig, loader: ConfigLoader) -> Iterator[DictConfig]:
    """The config of each job of a sweep. Each is valid only until the next is asked for.

    Composing one takes Hydra a good part of a second. So each choice of a group is composed once, rather than
    each job, and the jobs are made by exchanging those nodes and the swept values within one config.
    """
    jobs = _jobs(sweep.hydra)
    first = jobs[0]

    def compose(job: Iterable[Override]) -> DictConfig:
        return loader.load_sweep_config(sweep, list(map(str, job)))

    config = compose(first)
    written = _as_written(config)
    groups = set(config.hydra.runtime.choices)
    swept = [place for place, override in enumerate(first) if any(job[place] != override for job in jobs)]

    def node(choice: Override) -> Any:
        """The node of a group's choice, or None if the choice changes anything outside that node."""
        group = choice.key
        if choice in first:
            return written.get(group)
        key = (sweep.hydra.job.config_name, choice, *(one for one in first if one.is_inside(group)))
        if key not in _composed_nodes:
            other = _as_written(compose(choice if one.key == group else one for one in first))
            is_local = _outside(other, group) == _outside(written, group)
            _composed_nodes[key] = other.get(group) if is_local else None
        return _composed_nodes[key]

    for number, job in enumerate(jobs):
        varied = [job[place] for place in swept]
        nodes = {override: node(override) for override in varied if override.key in groups}
        values = {override.key: override.parsed.value() for override in varied if override not in nodes}
        if None in nodes.values() or any(isinstance(value, dict) for value in values.values()):
            composed = compose(job)
        else:
            composed = config
            for choice, content in nodes.items():
                with open_dict(composed):
                    composed[choice.key] = content
                composed.hydra.runtime.choices[choice.key] = choice.parsed.value()
            for key, value in values.items():
                OmegaConf.update(composed, key, value, merge=False, force_add=True)
            composed.hydra.job.override_dirname = _dirname(job, composed.hydra.job.config.override_dirname)
        composed.hydra.job.id = composed.hydra.job.num = number
        yield composed


def _jobs(hydra: DictConfig) -> list[tuple[Override, ...]]:
    """The overrides of each job, in the order of Hydra's own sweeper.

    Another sweeper tries some of the many numbers in a range, and the first stands for them all.
    """
    choices = {}
    for override in *_params(hydra.sweeper), *map(Override.parse, _as_written(hydra.overrides.task)):
        each = override.for_each_job()
        is_sampled = has_sweeper(hydra) and override.parsed.is_range_sweep()
        choices[override.prefix, override.key] = each[:1] if is_sampled else each
    return list(product(*choices.values()))


def _dirname(job: Iterable[Override], naming: DictConfig) -> str:
    """The job's `hydra.job.override_dirname`, of which the user may make the name of its folder."""
    items = sorted(str(override) for override in job if override.key not in naming.exclude_keys)
    return str(naming.item_sep.join(items).replace("=", naming.kv_sep))


def _params(sweeper: Any) -> list[Override]:
    return [Override.parse(f"{key}={value}") for key, value in (sweeper.get("params") or {}).items()]


def _as_written(node: Any) -> Any:
    """The node as plain values, with its interpolations unresolved."""
    return OmegaConf.to_container(node)


def _outside(config: dict[str, Any], group: str) -> list[Any]:
    """All of a config, but for one group, that bears on what its job reads and writes."""
    rest = {name: value for name, value in config.items() if name not in (group, "hydra")}
    return [rest, config["hydra"]["sweep"], config["hydra"]["output_subdir"]]
