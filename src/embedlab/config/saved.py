"""The user's file of settings, laid over a command's. Each of its values means what that override would."""

from collections.abc import Mapping, Sequence
from typing import Any

from omegaconf import OmegaConf
from yaml import YAMLError

from embedlab import settings
from embedlab.config.options import Options
from embedlab.config.rules import GENERAL
from embedlab.errors import EmbedlabError
from embedlab.system.files import expand

_COMMANDS = ("common", "tasks", "train", "evaluate", "export", "tag", "parse", "neighbours")
_GROUPS = ("data", "trainer", "logger", "model", "embedding", "combination", "task")
_SECTIONS = ("corpus", "text", "models", "tagger", "analogy", "auto", "thorough", "teacher_prompts", "hydra")


def read(name: str, options: Options) -> dict[str, Any]:
    """From a folder of settings, or else by its path."""
    try:
        paths = (path for path in (expand(name), expand(f"{name}.yaml")) if path.is_file())
        content: Any = None if expand(name).is_absolute() else options.file(name)
        if content is None and (path := next(paths, None)):
            content = OmegaConf.to_container(OmegaConf.load(path))
    except (YAMLError, ValueError, OSError) as error:
        raise EmbedlabError(
            f"{name} is not a YAML file of settings: {' '.join(str(error).split())}."
        ) from None
    if not isinstance(content, dict):
        raise EmbedlabError(
            f"There is no file of settings {name}: give its path, or its folder as --config-dir."
        )
    known = [*GENERAL, *_GROUPS, *_SECTIONS, "defaults"]
    for key in sorted(key for key in content if key not in known and f"${{{key}" not in str(content)):
        raise EmbedlabError(f"{name}: {settings.unknown(str(key), known)}")
    return content


def primary(
    command: str, saved: Mapping[str, Any], options: Options, chosen: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    """`chosen` has the values of the command line, whose choice of a group replaces the file's."""
    body, files, choices = dict(saved), [], {}
    for item in body.pop("defaults", []):
        key, choice = next(iter(item.items())) if isinstance(item, dict) else ("", None)
        if (group := key.removeprefix("override ").lstrip("/")) in _GROUPS or group.startswith("hydra/"):
            choices[group] = choice
        elif item not in (*_COMMANDS, "_self_", "all_models"):
            files.append(item)
    for group in (group for group in _GROUPS if group in body):
        if isinstance(body[group], str):
            choices[group] = body.pop(group)
        elif isinstance(body[group], dict) and (name := body[group].get("name")):
            if list(chosen.get(group, [name])) != [name]:
                del body[group]
            elif name in options.names(group):
                choices.setdefault(group, name)
            elif "_target_" in body[group]:  # a class of the user's, which takes no settings of the default's
                choices.setdefault(group, None)
    overrides = [{f"override {group}": choice} for group, choice in choices.items()]
    return {"defaults": [command, *files, "_self_", *overrides], **body}
