"""The user's file of settings, laid over a command's. Each of its values means what that override would."""

from collections.abc import Mapping, Sequence
from typing import Any

from omegaconf import OmegaConf
from yaml import YAMLError

from embedlab import settings
from embedlab.config.options import Options
from embedlab.errors import EmbedlabError
from embedlab.system.files import expand

_OUR_FILES = (
    "common",
    "tasks",
    "train",
    "evaluate",
    "export",
    "tag",
    "classify",
    "search",
    "parse",
    "neighbours",
)
_GROUPS = ("data", "trainer", "logger", "model", "embedding", "combination", "task")


def read(name: str, options: Options) -> dict[str, Any]:
    """The content of the file that --config-name names, in a folder of settings or else by its path."""
    try:
        content: Any = None if expand(name).is_absolute() else options.file(name)
        paths = [path for path in (expand(name), expand(f"{name}.yaml")) if path.is_file()]
        if content is None and paths:
            content = OmegaConf.to_container(OmegaConf.load(paths[0]))
    except (YAMLError, ValueError, OSError) as error:
        raise EmbedlabError(
            f"{name} is not a YAML file of settings: {' '.join(str(error).split())}."
        ) from None
    if not isinstance(content, dict):
        raise EmbedlabError(
            f"There is no file of settings {name}: give its path, or its folder as --config-dir."
        )
    known = {*_GROUPS, "models", *options.task_sections}.union(
        *(options.file(ours) or () for ours in _OUR_FILES)
    )
    # The file may define a key of its own for its interpolations.
    strangers = [str(key) for key in content if key not in known and f"${{{key}" not in str(content)]
    if strangers:
        raise EmbedlabError(f"{name}: {settings.unknown(min(strangers), known)}")
    return content


def primary(
    command: str, saved: Mapping[str, Any], options: Options, chosen: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    """The config from which Hydra is to start: the `saved` file, laid over that of the command.

    `chosen` has the values of the command line, whose choice of a group replaces the file's.
    """
    body = dict(saved)
    files = []
    choices = {}
    for item in body.pop("defaults", []):
        key, choice = next(iter(item.items())) if isinstance(item, dict) else ("", None)
        group = key.removeprefix("override ").lstrip("/")
        if group in _GROUPS or group.startswith("hydra/"):
            choices[group] = choice
        elif item not in (*_OUR_FILES, "_self_", "all_models"):
            files.append(item)
    for group in _GROUPS:
        node = body.get(group)
        if isinstance(node, str):
            choices[group] = body.pop(group)
        elif isinstance(node, dict) and node.get("name"):
            name = node["name"]
            if list(chosen.get(group, [name])) != [name]:
                del body[group]
            elif name in options.names(group):
                choices.setdefault(group, name)
            elif "_target_" in node:  # a class of the user's, which takes no settings of the default's
                choices.setdefault(group, None)
    overrides = [{f"override {group}": choice} for group, choice in choices.items()]
    return {"defaults": [command, *files, "_self_", *overrides], **body}
