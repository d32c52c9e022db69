"""From the YAML node of a model, combination, task or logger to its class and settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from embedlab import settings
from embedlab.component import ComponentSpec
from embedlab.errors import EmbedlabError
from embedlab.system import progress


def spec_of(node: Mapping[str, Any], section: str) -> ComponentSpec:
    """The node's class and settings. Those stand beside its name, or under `settings` if nodes share them."""
    for key in ("_target_", "name"):
        if not isinstance(node.get(key), str):
            raise EmbedlabError(f"{section} needs a `{key}` in its YAML file.")
    values = {key: value for key, value in node.items() if key not in ("name", "_target_", "settings")}
    shared = dict(node.get("settings") or {})
    if shared.keys() >= {"save", "load"}:  # the tagger's files, which are the command's business
        del shared["save"], shared["load"]
    return ComponentSpec(node["name"], node["_target_"], values | shared)


def logger_spec(node: Mapping[str, Any]) -> ComponentSpec:
    """The tracker's class and its settings, which are checked."""
    spec = spec_of(node, "logger")
    spec.check("logger.")
    return spec


def model_spec(node: Mapping[str, Any], section: str) -> tuple[ComponentSpec, str | None]:
    """A model's class with the settings that are its own, and the vectors to start from, if any."""
    spec, grid = with_grid(spec_of(node, section), f"{section}.")
    if grid:
        progress.warn(f"tune does nothing for {spec.name}: only combinations and tasks are tuned.")
    return without_init(spec, f"{section}.")


def is_search(combination: Mapping[str, Any]) -> bool:
    """Whether a combination's node, resolved or as it is written, is that of a search on some tasks."""
    return combination.get("settings") == "${auto}" or "tasks" in (combination.get("settings") or {})


def without_init(spec: ComponentSpec, prefix: str) -> tuple[ComponentSpec, str | None]:
    """A model's spec without `init`, and that setting's value. A user's class that takes `init` keeps it."""
    is_ours = spec.target.startswith("embedlab.")  # known without the wait for its import
    if "init" not in spec.settings or (not is_ours and "init" in spec.parameters()[0]):
        return spec, None
    settings.check(spec.settings, {"init": settings.or_null(settings.PATH)}, prefix)
    plain = {key: value for key, value in spec.settings.items() if key != "init"}
    return replace(spec, settings=plain), spec.settings["init"]


def with_grid(spec: ComponentSpec, prefix: str) -> tuple[ComponentSpec, dict[str, list[Any]]]:
    """The spec without `tune` and the keys that end in `_grid`, and their grid, which is empty unless `tune`.

    A key that the class itself takes stays with it.
    """
    keys = [key for key in spec.settings if key == "tune" or key.endswith("_grid")]
    if not keys:
        return spec, {}
    names, takes_any = spec.parameters()
    if takes_any:
        lists = [key for key in keys if isinstance(spec.settings[key], list)]
        keys = ["tune", *lists] if lists and "tune" in keys else []
    taken = {key: spec.settings[key] for key in keys if key not in names}
    rules = {f"{name}_grid": settings.list_of(rule) for name, rule in spec.rules().items()}
    settings.check(taken, {**rules, "tune": settings.SWITCH}, prefix)
    plain = replace(spec, settings={key: value for key, value in spec.settings.items() if key not in taken})
    if not taken.pop("tune", False):
        return plain, {}
    return plain, {key.removesuffix("_grid"): values for key, values in taken.items()}
