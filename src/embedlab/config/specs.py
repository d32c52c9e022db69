"""From the node of a model, combination, task or logger to its class and settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from embedlab import settings
from embedlab.component import ComponentSpec
from embedlab.errors import EmbedlabError


def spec_of(node: Mapping[str, Any], section: str) -> ComponentSpec:
    """Its settings stand beside its name, or under `settings` where several nodes share them."""
    for key in ("_target_", "name"):
        if not isinstance(node.get(key), str):
            raise EmbedlabError(f"{section} needs a `{key}` in its YAML file.")
    values = {key: value for key, value in node.items() if key not in ("name", "_target_", "settings")}
    shared = dict(node.get("settings") or {})
    if shared.keys() >= {"save", "load"}:  # the tagger's files, which are the command's business
        del shared["save"], shared["load"]
    return ComponentSpec(node["name"], node["_target_"], values | shared)


def is_search(combination: Mapping[str, Any]) -> bool:
    """Whether it has tasks to search for."""
    return combination.get("settings") == "${auto}" or "tasks" in (combination.get("settings") or {})


def without_init(part: ComponentSpec, prefix: str) -> tuple[ComponentSpec, Any]:
    """A model's `init` is taken out, unless a class of the user's has a setting of that name."""
    is_ours = part.target.startswith("embedlab.")  # known without the wait for its import
    if "init" not in part.settings or (not is_ours and "init" in part.parameters()[0]):
        return part, None
    settings.check(part.settings, {"init": settings.or_null(settings.PATH)}, prefix)
    plain = {key: value for key, value in part.settings.items() if key != "init"}
    return replace(part, settings=plain), part.settings["init"]


def with_grid(part: ComponentSpec, prefix: str) -> tuple[ComponentSpec, dict[str, list[Any]]]:
    """`tune` and the keys that end in `_grid` are taken out as a grid, unless the class itself takes them."""
    keys = [key for key in part.settings if key == "tune" or key.endswith("_grid")]
    if not keys:
        return part, {}
    names, takes_any = part.parameters()
    if takes_any:
        lists = [key for key in keys if isinstance(part.settings[key], list)]
        keys = ["tune", *lists] if lists and "tune" in keys else []
    keys = [key for key in keys if key not in names]
    rules = {f"{name}_grid": settings.list_of(rule) for name, rule in part.rules().items()}
    settings.check({key: part.settings[key] for key in keys}, {**rules, "tune": settings.SWITCH}, prefix)
    grid = {key.removesuffix("_grid"): part.settings[key] for key in keys if key != "tune"}
    plain = replace(part, settings={key: value for key, value in part.settings.items() if key not in keys})
    return plain, grid if "tune" in keys and part.settings["tune"] else {}
