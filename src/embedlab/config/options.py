"""The YAML files: embedlab's, and those of the user's folders and packages."""

import copy
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigSource
from omegaconf import OmegaConf

from embedlab.datasets.pretrained import PRETRAINED
from embedlab.errors import EmbedlabError, suggest
from embedlab.system.files import expand

_PACKAGE = Path(__file__).resolve().parents[1]
FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
UNCHOSEN = "default"  # the choice of a group that the user has not chosen from


@dataclass(frozen=True)
class Options:
    folders: tuple[str, ...] = ()  # as Hydra's search path has them, such as file:///a or pkg://a.conf

    @classmethod
    def of(cls, *folders: str | Path | None) -> "Options":
        urls = []
        for folder in map(str, filter(None, folders)):
            if "://" not in folder and not expand(folder).is_dir():
                raise EmbedlabError(f"There is no folder of settings at {folder}.")
            urls.append(folder if "://" in folder else f"file://{expand(folder).absolute()}")
        return cls(tuple(urls))

    def search_path(self) -> ConfigSearchPath:
        path = create_config_search_path(str(FOLDER))
        for folder in self.folders:
            path.prepend("command-line", folder, SearchPathQuery(provider="schema"))
        return path

    def names(self, group: str) -> list[str]:
        groups = (source.list(group, ObjectType.CONFIG) for source in self._sources if source.is_group(group))
        names = set().union(*groups, self.lone_sources if group == "embedding" else ())
        return sorted(names - {UNCHOSEN})

    def file(self, name: str) -> dict[str, Any] | None:
        """As it is written."""
        path = f"{name.removesuffix('.yaml')}.yaml"
        source = next((source for source in self._sources if source.is_config(path)), None)
        if source and source.path == str(FOLDER):
            return dict(copy.deepcopy(_our_file(path)))
        content: Any = source and OmegaConf.to_container(source.load_config(path).config)
        return content and dict(content)

    def node(self, group: str, name: str) -> dict[str, Any]:
        """One choice, over those that it builds on, with its interpolations as written."""
        if group == "embedding" and name in self.lone_sources:
            return {"name": name, "sources": [name]}
        if (content := self.file(f"{group}/{name}")) is None:
            if group == "embedding" and name in self.combined:
                return self.node(group, self.combined[name][0])
            raise self.unknown(group, name)
        bases = (self.node(group, base) for base in map(str, content.pop("defaults", ())) if base != "_self_")
        return {key: value for node in (*bases, content) for key, value in node.items()}

    @cached_property
    def models(self) -> dict[str, dict[str, Any]]:
        """Whatever makes vectors of the corpus."""
        return {name: self.node(group, name) for group in ("model", "baseline") for name in self.names(group)}

    @property
    def lone_sources(self) -> list[str]:
        """The choices of `embedding` that have no file, and stand for one source of the same name."""
        return [*self.models, *PRETRAINED]

    @cached_property
    def combined(self) -> dict[str, tuple[str, str]]:
        """Rows of a report, such as simple-concat, which are choices of `embedding` too."""
        names = [name for name in self.names("embedding") if name not in self.lone_sources]
        sets = [name for name in names if len(self.node("embedding", name).get("sources", ())) > 1]
        pairs = product(sets, self.names("combination"))
        return {name: pair for pair in pairs if (name := "-".join(pair)) not in names}

    def unknown(self, group: str, name: str) -> EmbedlabError:
        if group == "embedding" and (Path(name).suffix or "/" in name):
            return EmbedlabError(f"For a vector file, write embedding=file embedding.path={name}.")
        if group == "model" and name in self.names("baseline"):
            return EmbedlabError(
                f"{name} is a baseline: write `embedlab export embedding={name}`, or `evaluate`."
            )
        return EmbedlabError(f"There is no {group}={name}: {suggest(name, self.names(group))}")

    @cached_property
    def _sources(self) -> list[ConfigSource]:
        return [source for source in ConfigRepository(self.search_path()).get_sources() if source.available()]


@cache
def _our_file(path: str) -> Any:
    """Unlike a user's, it does not change while a process lives. The loader in C is much faster."""
    return yaml.load((FOLDER / path).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
