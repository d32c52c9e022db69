"""The config of each job of a sweep, before the sweep starts.

Composing one takes Hydra a good part of a second. So each choice of a group is composed once, rather than
each job, and the jobs are made by exchanging those nodes and the swept values within one config.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from hydra._internal.config_loader_impl import get_overrides_dirname
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf, open_dict

from embedlab.cli.arguments import key_of

_nodes: dict[tuple[str, ...], Any] = {}  # the stages of a study share them


def job_configs(sweep: DictConfig) -> Iterator[DictConfig]:
    """Each is valid until the next is asked for."""
    loader = GlobalHydra.instance().config_loader()
    parser = OverridesParser.create(loader)
    parse = cache(parser.parse_override)
    typed = [f"{key}={value}" for key, value in (sweep.hydra.sweeper.get("params") or {}).items()]
    typed += _raw(sweep.hydra.overrides.task)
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
        values = {
            key_of(job[place]): parse(job[place]).value() for place in swept if job[place] not in chosen
        }
        if None in chosen.values() or any(isinstance(value, dict) for value in values.values()):
            own = loader.load_sweep_config(sweep, job)
        else:
            own = config
            for choice, content in chosen.items():
                with open_dict(own):
                    own[key_of(choice)] = content
                own.hydra.runtime.choices[key_of(choice)] = parse(choice).value()
            for key, value in values.items():
                OmegaConf.update(own, key, value, merge=False, force_add=True)
            naming = own.hydra.job.config.override_dirname
            own.hydra.job.override_dirname = get_overrides_dirname(
                list(map(parse, job)), naming.exclude_keys, naming.item_sep, naming.kv_sep
            )
        own.hydra.job.id = own.hydra.job.num = number
        yield own


def _raw(node: Any) -> Any:
    """With its interpolations as written."""
    return OmegaConf.to_container(node)


def _without(config: dict[str, Any], group: str) -> list[Any]:
    rest = {name: value for name, value in config.items() if name not in (group, "hydra")}
    return [rest, config["hydra"]["sweep"], config["hydra"]["output_subdir"]]
