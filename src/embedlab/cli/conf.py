"""Where the YAML is, and what Hydra must know to compose it."""

import secrets
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

_PACKAGE = Path(__file__).resolve().parents[1]
FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"

LAUNCH = f"{datetime.now():%Y-%m-%d/%H-%M-%S}-{secrets.token_hex(2)}"
"""Names this process's folder and its W&B group. The random end keeps two launches of one second apart."""


def options(group: str) -> list[str]:
    names = sorted(path.stem for path in (FOLDER / group).glob("*.yaml"))
    return names + options("model") if group == "embedding" else names


@cache
def option(group: str, name: str) -> dict[Any, Any]:
    """One YAML file, with its interpolations as written."""
    content = OmegaConf.to_container(OmegaConf.load(FOLDER / group / f"{name}.yaml"))
    assert isinstance(content, dict)
    return content


@cache
def register() -> None:
    """A file under model/ also becomes a choice of `embedding` and an entry of `models`."""
    OmegaConf.register_new_resolver("launch", lambda: LAUNCH)
    OmegaConf.register_new_resolver("sized", _sized)
    store = ConfigStore.instance()
    store.store("all_models", {"models": {name: option("model", name) for name in options("model")}})
    for name in options("model"):
        store.store(name, {"name": name, "sources": [name]}, group="embedding")


def _sized(values: Mapping[str, Any], *, _root_: DictConfig) -> Any:
    preset = _root_.data.name
    if preset not in values or (preset == "sample" and _root_.corpus.path is not None):
        preset = "open"
    return values[preset]
