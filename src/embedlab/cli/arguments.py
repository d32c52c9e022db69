"""Command-line arguments on their way to Hydra."""

import re
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString

from embedlab.errors import EmbedlabError
from embedlab.files import expand

_PATH_KEYS = {
    *("corpus.path", "embedding.path", "data_dir", "store", "export", "task.train", "task.dev", "task.test"),
    *("task.path", "text.path", "pipeline", "hydra.run.dir", "hydra.sweep.dir"),
    *("corpus.field", "text.field"),  # no paths, but as free in their spelling
}
_SECTIONS = {
    "corpus": "path=my.txt",
    "tagger": "epochs=5",
    "analogy": "candidates=30000",
    "auto": "seconds=60",
    "text": "path=my.txt",
    "models": "glove.epochs=5",
}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def values_of(override: str) -> list[str]:
    """One value for each job of a sweep."""
    parsed = OverridesParser.create().parse_overrides([override])[0]
    sweeps = parsed.is_sweep_override()
    return list(parsed.sweep_string_iterator()) if sweeps else [parsed.get_value_element_as_str()]


def check_keys(command: str, arguments: Sequence[str], **examples: str) -> dict[str, str]:
    """The values as they were typed, for a command that has few keys and no YAML."""
    for argument in arguments:
        if key_of(argument) not in examples or not argument.partition("=")[2]:
            *others, last = (f"{key}={example}" for key, example in examples.items())
            raise EmbedlabError(f"`{command}` takes {', '.join(others)} and {last}, and not {argument}.")
    return {key_of(argument): argument.partition("=")[2] for argument in arguments}


def prepare(arguments: Sequence[str], *, sweep: bool = False) -> list[str]:
    return [_prepare(argument, sweep) for argument in arguments]


def _prepare(argument: str, sweep: bool) -> str:
    key, equals, value = key_of(argument), *argument.partition("=")[1:]
    if re.match(r"--?\w+\.\w|--(dim|export|model|task|embedding|data|store|seed|threads)\b", argument):
        raise EmbedlabError(f"Settings take no dashes: write {key.lstrip('-')}={value or '...'}.")
    if key in _SECTIONS:
        raise EmbedlabError(f"{key} holds several settings: write one of them, as in {key}.{_SECTIONS[key]}.")
    if "." in key and not key.startswith("hydra."):
        argument = argument.lstrip("+")  # nothing would take a setting that `+` adds, so let it be refused
    if key == "embedding.sources" and equals:
        return f"{key}={_quoted_lists(value)}"
    if key not in _PATH_KEYS or not equals or value == "null" or value.startswith(("'", '"')):
        return argument
    # Hydra's grammar trips over accents, brackets and `~`, and takes 2024 for a number, so paths are quoted.
    # In a sweep, commas part the values, unless the whole is the name of a file.
    paths = value.split(",") if sweep and not expand(value).exists() else [value]
    return f"{argument.partition('=')[0]}={','.join(map(quoted, paths))}"


def as_typed(override: str) -> str:
    """Without the quotes that `prepare` would put back."""
    bare = override.replace("'", "")
    return bare if _prepare(bare, sweep=False) == override else override


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _quoted_lists(value: str) -> str:
    """`[glove,my vectors.bin]`, or for a sweep several such lists. Items in quotes are left as they are."""
    if not value.startswith(("[", "'", '"', "$")):
        value = f"[{value}]"
    if not (value.startswith("[") and value.endswith("]")) or re.search(r"[\[,] *['\"]|\$\{|^\[\]$", value):
        return value
    lists = (items.split(",") for items in re.split(r"\], *\[", value[1:-1]))
    return ",".join(f"[{','.join(quoted(item.strip()) for item in items)}]" for items in lists)
