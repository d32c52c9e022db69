"""Hydra's composition of a command's settings, and the wording of its faults."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from embedlab import settings
from embedlab.config import defaults, rules
from embedlab.config.options import Options
from embedlab.config.overrides import Override
from embedlab.effort import ByEffort
from embedlab.errors import EmbedlabError, suggest

LAUNCH = f"{datetime.now():%Y-%m-%d/%H-%M-%S}-{secrets.token_hex(3)}"
"""Names this process's folder and its W&B group. The random end keeps two launches of one second apart."""

_EXTRAS = {  # for each of Hydra's plugins, the extra of embedlab that installs it
    "hydra/launcher": {
        "joblib": "joblib",
        "slurm": "slurm",
        "submitit_local": "slurm",
        "submitit_slurm": "slurm",
    },
    "hydra/sweeper": {"optuna": "optuna"},
}
_PRIMARY = "embedlab_primary"
_stored_nodes: dict[str, Any] = {}  # a cache, since making a node of Hydra's ConfigStore is slow


class Composer:
    """Composes the configs of one command. `primary` is a config to start from in the place of its file."""

    def __init__(self, command: str, options: Options, primary: Mapping[str, Any] | None = None) -> None:
        self.command = command
        self.options = options
        self.primary = primary
        self.name = _PRIMARY if primary else command
        self.loader = options.loader

    def compose(self, overrides: Sequence[Override | str], mode: RunMode = RunMode.RUN) -> DictConfig:
        """The command's config under these overrides, with its interpolations unresolved."""
        with self.active():
            return self.loader.load_configuration(self.name, list(map(str, overrides)), mode)

    @contextmanager
    def active(self, *, for_display: bool = False) -> Iterator[None]:
        """Within the block, Hydra knows our resolvers and the choices without a file, and raises our errors.

        Hydra takes such choices only from its ConfigStore, which is left as it was found.
        """
        setup_globals()
        OmegaConf.register_new_resolver("launch", lambda launch=LAUNCH: launch, replace=True)  # by value
        defaults.register(for_display=for_display)
        store = ConfigStore.instance()
        before = store.repo
        store.repo = _copied(before)
        try:
            self._store_choices(store)
            yield
        except (HydraException, OmegaConfBaseException) as error:
            raise EmbedlabError(self._reworded(error)) from None
        finally:
            store.repo = before

    def unknown(self, key: str) -> EmbedlabError:
        """The error for a key that the config lacks. Hydra's advice, to add it with +, would seldom help."""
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
        if group in ("models", "embedding") and "model" in known:
            return EmbedlabError(
                f"`{self.command}` does not take {key}: write model=glove or model.epochs=5."
            )
        if group not in known:
            if group in ("model", "models", "embedding", "combination", "task"):
                return EmbedlabError(f"`{self.command}` does not take {key}.")
            return settings.unknown(key, keys)
        choices = {
            choice: set(_keys({group: self.options.node(group, choice)}))
            for choice in self.options.names(group)
        }
        owners = [choice for choice, names in choices.items() if key in names]
        if owners:
            return EmbedlabError(
                f"A chosen {group} has no setting {key}: only {group}={','.join(owners)} take it."
            )
        return settings.unknown(key, keys.union(*choices.values()))

    def _store_choices(self, store: ConfigStore) -> None:
        """Make each model a choice of `embedding` and an entry of `models`, and each row a choice too."""
        options = self.options
        embeddings = store.repo.setdefault("embedding", {})
        for name in options.lone_sources:
            _store(embeddings, name, options.node("embedding", name), group="embedding")
        for name, (choice, combination) in options.combined.items():
            row = {
                "defaults": [{"override /combination": combination}],
                "embedding": options.node("embedding", choice),
            }
            _store(embeddings, name, row, group="embedding", package="_global_")
        _store(store.repo, "all_models", {"models": options.models})
        store.store(_PRIMARY, self.primary or {})
        optuna = store.repo["hydra"]["sweeper"].get("optuna.yaml")
        if optuna:  # which would minimise the score
            store.store(
                "optuna", OmegaConf.merge(optuna.node, {"direction": "maximize"}), group="hydra/sweeper"
            )

    def _reworded(self, error: Exception) -> str:
        """One of Hydra's or OmegaConf's errors, as a sentence that says what to do."""
        missing = error.missing_cfg_file if isinstance(error, MissingConfigException) else None
        if missing and "/" in missing:
            split = missing.rpartition if missing.startswith("hydra/") else missing.partition
            group, _, name = split("/")
            if extra := _EXTRAS.get(group, {}).get(name):
                plugin = group.removeprefix("hydra/")
                return f"That {plugin} is not installed: install embedlab with its extra `{extra}`."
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
    """The sentence for an error of Hydra's or OmegaConf's of which nothing more is known."""
    first_line = str(error).strip().partition("\n")[0]
    return f"The settings cannot be put together: {first_line.rstrip('.')}."


def resolve(config: DictConfig) -> dict[str, Any]:
    """The job's part of a config as plain values, of which the general ones are checked."""
    values = {str(key): _resolved(config[key]) for key in config if key != "hydra"}
    rules.check(values)
    return values


def _resolved(value: Any) -> Any:
    if OmegaConf.is_config(value):
        value = OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
    if isinstance(value, dict):
        return {name: _resolved(item) for name, item in value.items()}
    return ByEffort.read(value) or value  # a user's file may be what `--cfg job --resolve` printed


def _store(folder: dict[str, Any], name: str, node: Mapping[str, Any], **place: str) -> None:
    """Put a node into that folder of the ConfigStore. The store gives out copies, so each is made once."""
    key = repr((name, node, place))
    if key not in _stored_nodes:
        ConfigStore.instance().store(name, node, **place)
        _stored_nodes[key] = folder[f"{name}.yaml"]
    folder[f"{name}.yaml"] = _stored_nodes[key]


def _copied(groups: dict[str, Any]) -> dict[str, Any]:
    """A copy of the ConfigStore's folders, with the same nodes in them."""
    return {name: _copied(item) if isinstance(item, dict) else item for name, item in groups.items()}


def _keys(node: Mapping[Any, Any], prefix: str = "") -> Iterator[str]:
    """The dotted keys that a user may set in the node."""
    for name, value in node.items():
        if isinstance(value, Mapping):
            yield from _keys(value, f"{prefix}{name}.")
        if name not in ("name", "_target_") and not (prefix and isinstance(value, Mapping)):
            yield prefix + name
