"""The YAML files: embedlab's, and those of the user's folders and packages."""

import copy
import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_loader import ConfigLoader
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigSource
from omegaconf import OmegaConf

from embedlab.config.search_path import FOLDER, hydra_for
from embedlab.config.specs import is_search
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.errors import EmbedlabError, suggest
from embedlab.system.files import expand

UNCHOSEN = "default"  # the choice of a group that the user has not chosen from


@dataclass(frozen=True)
class Options:
    """The choices of each group, such as `model` or `task`, and their YAML as it is written."""

    folders: tuple[str, ...] = ()  # as Hydra's search path has them, such as file:///a or pkg://a.conf

    @classmethod
    def of(cls, *folders: str | Path | None) -> "Options":
        """The options with those of the user's folders, which are given as paths or as Hydra's URLs."""
        urls = []
        for folder in map(str, filter(None, folders)):
            if "://" not in folder and not expand(folder).is_dir():
                raise EmbedlabError(f"There is no folder of settings at {folder}.")
            urls.append(folder if "://" in folder else f"file://{expand(folder).absolute()}")
        return cls(tuple(urls))

    @property
    def loader(self) -> ConfigLoader:
        """Hydra's composer of configs from these files."""
        loader: ConfigLoader = hydra_for(self.folders).config_loader
        return loader

    def names(self, group: str) -> list[str]:
        """The choices of a group."""
        groups = (source.list(group, ObjectType.CONFIG) for source in self._sources if source.is_group(group))
        names = set().union(*groups, self.lone_sources if group == "embedding" else ())
        return sorted(names - {UNCHOSEN})

    def file(self, name: str) -> dict[str, Any] | None:
        """The content of the first file of that name on the search path, or None if there is none."""
        path = f"{name.removesuffix('.yaml')}.yaml"
        source = next((source for source in self._sources if source.is_config(path)), None)
        if source is None:
            return None
        if source.path == str(FOLDER):
            return dict(copy.deepcopy(_our_file(path)))
        content: Any = OmegaConf.to_container(source.load_config(path).config)
        return dict(content)

    def node(self, group: str, name: str) -> dict[str, Any]:
        """The settings of one choice, laid over those that it builds on, with interpolations unresolved."""
        if group == "embedding" and name in self.lone_sources:
            return {"name": name, "sources": [name]}
        content = self.file(f"{group}/{name}")
        if content is None:
            if group == "embedding" and name in self.combined:
                return self.node(group, self.combined[name][0])
            raise self.unknown(group, name)
        bases = (self.node(group, base) for base in map(str, content.pop("defaults", ())) if base != "_self_")
        return {key: value for node in (*bases, content) for key, value in node.items()}

    @cached_property
    def models(self) -> dict[str, dict[str, Any]]:
        """The node of each model and baseline that makes vectors from a corpus."""
        return {name: self.node(group, name) for group in ("model", "baseline") for name in self.names(group)}

    @property
    def lone_sources(self) -> list[str]:
        """The choices of `embedding` that have no file, and stand for one source of the same name."""
        return [*self.models, *PRETRAINED]

    @cached_property
    def combined(self) -> dict[str, tuple[str, str]]:
        """The set and the combination of each row, such as simple-pca, that `embedding` may choose."""
        names = [name for name in self.names("embedding") if name not in self.lone_sources]
        sets = [name for name in names if len(self.node("embedding", name).get("sources", ())) > 1]
        rows = {"-".join(pair): pair for pair in product(sets, self.names("combination"))}
        return {name: pair for name, pair in rows.items() if name not in names}

    def searches(self, row: str) -> bool:
        """Whether a choice of `embedding` is a row whose combination is a search, as best-auto is."""
        return row in self.combined and is_search(self.node("combination", self.combined[row][1]))

    @cached_property
    def task_sections(self) -> set[str]:
        """The sections that hold settings of tasks. A task names its own, as in `settings: ${tagger}`."""
        shared = (self.node("task", name).get("settings") for name in self.names("task"))
        matches = (re.fullmatch(r"\$\{(\w+)\}", str(value)) for value in shared)
        return {match[1] for match in matches if match}

    def unknown(self, group: str, name: str) -> EmbedlabError:
        """The error for a choice that the group does not have."""
        if group == "embedding" and (Path(name).suffix or "/" in name):
            return EmbedlabError(f"For a vector file, write embedding=file embedding.path={name}.")
        if group == "model" and name in self.names("baseline"):
            return EmbedlabError(
                f"{name} is a baseline: write `embedlab export embedding={name}`, or `evaluate`."
            )
        return EmbedlabError(f"There is no {group}={name}: {suggest(name, self.names(group))}")

    @cached_property
    def _sources(self) -> list[ConfigSource]:
        return [source for source in self.loader.get_sources() if source.available()]


@cache
def _our_file(path: str) -> Any:
    """The content of one of embedlab's files. It is read once, since unlike a user's it does not change."""
    return yaml.load((FOLDER / path).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
