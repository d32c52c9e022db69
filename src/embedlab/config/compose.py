"""Hydra's composition of a command's settings, and the wording of its faults."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.config_store import ConfigStore
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from embedlab import effort, settings
from embedlab.config import exported, inputs, rules
from embedlab.config.options import Options
from embedlab.datasets.pretrained import OF_FILES
from embedlab.errors import EmbedlabError, suggest

LAUNCH = f"{datetime.now():%Y-%m-%d/%H-%M-%S}-{secrets.token_hex(3)}"
"""Names this process's folder and its W&B group. The random end keeps two launches of one second apart."""

_EXTRAS = {
    "hydra/launcher": {
        "joblib": "joblib",
        **dict.fromkeys(["slurm", "submitit_local", "submitit_slurm"], "slurm"),
    },
    "hydra/sweeper": {"optuna": "optuna"},
}
_PRIMARY = "embedlab_primary"
_stored: dict[str, Any] = {}


class Composer:
    """`primary` is the content of a file that takes the place of the command's."""

    def __init__(
        self,
        command: str,
        options: Options,
        primary: Mapping[str, Any] | None = None,
        asked: Sequence[str] = (),
    ) -> None:
        self.command, self.options, self.primary = command, options, primary
        self._asked = f"{primary} {asked}"
        self.name = _PRIMARY if primary else command
        self.loader = ConfigLoaderImpl(options.search_path())

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        self._asked += f" {overrides}"
        with self.active():
            return self.loader.load_configuration(self.name, list(overrides), mode)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within the block, each model is a choice of `embedding` and an entry of `models`.

        Hydra takes such nodes only from its ConfigStore, which is left as it was found.
        """
        setup_globals()
        OmegaConf.register_new_resolver("launch", lambda launch=LAUNCH: launch, replace=True)  # by value
        for name in "by_preset", "sized":  # the second is its name in the first release
            OmegaConf.register_new_resolver(name, _by_preset, replace=True)
        for resolver in _by_effort, _default_effort, _exported_unknown, _trains_on_tags:
            OmegaConf.register_new_resolver(resolver.__name__[1:], resolver, replace=True)
        store = ConfigStore.instance()
        before, store.repo = store.repo, _copied(store.repo)
        try:
            store.repo.setdefault("embedding", {})
            for name in self.options.lone_sources:
                _store(store.repo["embedding"], name, self.options.node("embedding", name), group="embedding")
            # Rows such as simple-pca are many, and slow to store, so they wait until one may be wanted.
            rows = self.options.combined if re.search(r"embedding'?[=:] ?\S*\w-", self._asked) else {}
            for name, (choice, combination) in rows.items():
                defaults = [{"override /combination": combination}]
                row = {"defaults": defaults, "embedding": self.options.node("embedding", choice)}
                _store(store.repo["embedding"], name, row, group="embedding", package="_global_")
            _store(store.repo, "all_models", {"models": self.options.models})
            store.store(_PRIMARY, self.primary or {})
            if optuna := store.repo["hydra"]["sweeper"].get("optuna.yaml"):  # which would minimise the score
                node = OmegaConf.merge(optuna.node, {"direction": "maximize"})
                store.store("optuna", node, group="hydra/sweeper")
            yield
        except (HydraException, OmegaConfBaseException) as error:
            raise EmbedlabError(self._reworded(error)) from None
        finally:
            store.repo = before

    def unknown(self, key: str) -> EmbedlabError:
        """Hydra's advice is to add the key with +, which mostly would not help."""
        group, _, name = key.partition(".")
        known: Any = OmegaConf.to_container(self.compose([]))
        keys = set(_keys(known))
        if group == "trainer" and name:
            what = "Here that setting" if name == "kernels" else "A flag of Lightning's Trainer"
            return EmbedlabError(f"{what} is added with a plus, as in +{key}=...")
        if group == "combination" and f"auto.{name}" in keys:
            return EmbedlabError(f"There is no setting {key}: did you mean auto.{name}?")
        if group == "model" and "models" in known:
            return EmbedlabError(
                f"Only `train` takes {key}: here, write embedding=glove or models.glove.epochs=5."
            )
        if group not in known and group in ("model", "models", "embedding", "combination", "task", "tagger"):
            advice = ": write model=glove or model.epochs=5" * (
                group in ("models", "embedding") and "model" in known
            )
            return EmbedlabError(f"`{self.command}` does not take {key}{advice}.")
        choices = {
            choice: set(_keys({group: self.options.node(group, choice)}))
            for choice in self.options.names(group)
            if group in known
        }
        if owners := [choice for choice, names in choices.items() if key in names]:
            return EmbedlabError(
                f"A chosen {group} has no setting {key}: only {group}={','.join(owners)} take it."
            )
        return settings.unknown(key, keys.union(*choices.values()))

    def _reworded(self, error: Exception) -> str:
        if isinstance(error, MissingConfigException) and "/" in (missing := error.missing_cfg_file or ""):
            group, _, name = (
                missing.rpartition("/") if missing.startswith("hydra/") else missing.partition("/")
            )
            if extra := _EXTRAS.get(group, {}).get(name):
                return f"That {group[6:]} is not installed: install embedlab with its extra `{extra}`."
            if group in _EXTRAS:
                return f"There is no {group}={name}: {suggest(name, ['basic', *_EXTRAS[group]])}"
            if self.options.names(group):
                return str(self.options.unknown(group, name))
        if isinstance(error, OverrideParseException):
            return f"{error.override!r} is not understood: write key=value, and put an odd value in quotes."
        if key := re.search(r"Could not override '([^']+)'", str(error)):
            return str(self.unknown(key[1]))
        if ambiguous := re.match(r"Ambiguous value for argument '(.*)'", str(error)):
            return f"{ambiguous[1]} has several values: add -m to run a job for each."
        return unresolved(error)


def unresolved(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"The settings cannot be put together: {first_line.rstrip('.')}."


def resolve(config: DictConfig) -> dict[str, Any]:
    """Plain values, with the general ones checked."""
    nodes = ((str(key), config[key]) for key in config if key != "hydra")
    values = {
        key: OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
        if OmegaConf.is_config(node)
        else node
        for key, node in nodes
    }
    rules.check(values)
    return values


def _by_preset(values: Mapping[str, Any], *, _parent_: DictConfig, _root_: DictConfig) -> Any:
    """The sample's reduced settings are for its corpus, and the tagger's for its labels too.

    The tagger's must not depend on which embedding is chosen, or a sweep would not be fair.
    """
    preset, embedding = _root_.data.name, _root_.get("embedding")
    if embedding is None:
        users = False
    elif _parent_ is _root_.tagger:
        is_outside = embedding.path and _exported(_root_).get("data") != "sample"
        users = is_outside or _root_.task.get("train")
    else:
        users = not {"random", *_root_.models} & set(embedding.get("sources") or [])
    if preset not in values or (preset == "sample" and (users or _has_users_corpus(_root_))):
        preset = "open"
    return values[preset]


def _default_effort(*, _root_: DictConfig) -> str:
    preset = _root_.data.name
    is_standard = preset == "open" or (_has_users_corpus(_root_) and preset != "paper")
    return effort.STANDARD if is_standard else _exported(_root_).get("effort", effort.CLASSIC)


def _exported_unknown(*, _root_: DictConfig) -> str | None:
    return _exported(_root_).get("unknown")


def _exported(config: DictConfig) -> dict[str, Any]:
    return exported.scoring(inputs.value(config, "embedding.path"))


def task_is_corpus(config: Any) -> bool:
    """Whether the task offers its texts, and the user has chosen neither a corpus nor a preset."""
    offers = inputs.value(config, "task.is_corpus")
    return bool(offers and not config["corpus"]["path"] and "user_datasets" in config["data"])


def _trains_on_tags(*, _root_: DictConfig) -> bool:
    """Whether the user gave tagged sentences, and an embedding that has to be trained."""
    if not (_root_.task.get("train") and "embedding" in _root_):
        return False
    if _root_.embedding.name == "custom":
        return bool(set(_root_.models) & set(_root_.embedding.sources))
    return _root_.embedding.name not in OF_FILES


def _has_users_corpus(config: DictConfig) -> bool:
    return bool(config.corpus.path) or task_is_corpus(config)


def _by_effort(classic: Any, *others: Any, _node_: Any, _root_: DictConfig) -> Any:
    """With no value for the other efforts, the setting is left to them."""
    if _root_.get("effort", effort.CLASSIC) == effort.CLASSIC:
        return classic
    return others[0] if others else effort.left(_node_._key(), classic)


def _store(folder: dict[str, Any], name: str, node: Mapping[str, Any], **place: str) -> None:
    """Making a node of the ConfigStore is slow, and it gives out only copies, so each is made once."""
    if (key := repr((name, node, place))) not in _stored:
        ConfigStore.instance().store(name, node, **place)
        _stored[key] = folder[f"{name}.yaml"]
    folder[f"{name}.yaml"] = _stored[key]


def _copied(groups: dict[str, Any]) -> dict[str, Any]:
    return {name: _copied(item) if isinstance(item, dict) else item for name, item in groups.items()}


def _keys(node: Mapping[Any, Any], prefix: str = "") -> Iterator[str]:
    for name, value in node.items():
        if isinstance(value, Mapping):
            yield from _keys(value, f"{prefix}{name}.")
        if name not in ("name", "_target_") and not (prefix and isinstance(value, Mapping)):
            yield prefix + name
