"""Overrides as they are typed, on their way to Hydra."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString

from embedlab.errors import EmbedlabError
from embedlab.system.files import expand

_PATH_KEYS = {
    *("corpus.path", "embedding.path", "data_dir", "store", "export", "task.train", "task.dev", "task.test"),
    *("task.path", "text.path", "pipeline", "hydra.run.dir", "hydra.sweep.dir"),
    *("task.documents", "task.queries", "task.judgements", "teacher", "tagger.save", "tagger.load"),
    *("corpus.field", "text.field"),  # no paths, but as free in their spelling
}
OF_A_FILE = "embedding.encoding", "embedding.allow_pickle"  # they say how vectors are read, and not which
_LISTS = re.compile(r"(.*,)?\[.*\](,.*)?")
_SECTIONS = {
    "corpus": "path=my.txt",
    "tagger": "epochs=5",
    "analogy": "candidates=30000",
    "auto": "seconds=60",
    "thorough": "seconds=600",
    "text": "path=my.txt",
    "teacher_prompts": "query=...",
    "models": "glove.epochs=5",
}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def values(overrides: Iterable[str]) -> dict[str, list[str]]:
    """For each key, its value in each job of a sweep. An interval is stood for by its start."""

    def of(override: Override) -> list[str]:
        if override.is_interval_sweep():
            return [str(override.value().start)]  # type: ignore[union-attr]
        sweeps = override.is_sweep_override()
        return list(override.sweep_string_iterator()) if sweeps else [override.get_value_element_as_str()]

    parser = OverridesParser.create()
    parsed = parser.parse_overrides([override for override in overrides if "=" in override])
    return {override.key_or_group: of(override) for override in parsed}


def first_job(overrides: Iterable[str]) -> list[str]:
    return [f"{o.partition('=')[0]}={values([o]).popitem()[1][0]}" if "=" in o else o for o in overrides]


def search_path(overrides: Iterable[str]) -> list[str]:
    given = [override for override in overrides if key_of(override) == "hydra.searchpath"]
    lists: list[Any] = [override.value() for override in OverridesParser.create().parse_overrides(given)]
    return [str(url) for urls in lists for url in urls]


def refuse_dashes(arguments: Iterable[str]) -> None:
    for argument in arguments:
        if re.match(r"--?\w+\.\w|--(dim|export|model|task|embedding|data|store|seed|threads)\b", argument):
            key, _, value = argument.partition("=")
            raise EmbedlabError(f"Settings take no dashes: write {key.lstrip('-')}={value or '...'}.")


def prepare(arguments: Sequence[str], *, sweep: bool = False) -> list[str]:
    return [_prepare(argument, sweep) for argument in arguments]


def _prepare(argument: str, sweep: bool) -> str:
    key, equals, value = key_of(argument), *argument.partition("=")[1:]
    if key in _SECTIONS and not value.startswith("{"):
        raise EmbedlabError(f"{key} holds several settings: write one of them, as in {key}.{_SECTIONS[key]}.")
    if "." in key and argument.startswith("+"):
        argument = "++" + argument.lstrip("+")  # whether or not it is there; its class refuses an unknown one
    if key in ("embedding.sources", "also", "words", "task.missing_labels") and equals and value != "null":
        return f"{key}={_quoted_lists(value)}"
    if key == "corpus.path" and _LISTS.fullmatch(value) and not expand(value).exists():
        items = re.findall(r"\[.*?\](?=,|$)|[^,]+", value)  # of a sweep, in which some may be single paths
        values = (_quoted_lists(item) if item[0] == "[" else _quoted_once(item) for item in items)
        return f"{key}={','.join(values)}"
    if key.startswith("teacher_prompts.") and equals and value != "null" and not value.startswith(("'", '"')):
        return f"{key}={quoted(value)}"  # with its commas and its last space
    is_path = key in _PATH_KEYS or re.fullmatch(r"(model|models\.[^.]+)\.init", key)
    if not is_path or not equals or value == "null" or value.startswith(("'", '"')):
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


def _quoted_once(text: str) -> str:
    return text if text.startswith(("'", '"')) else quoted(text)


def _quoted_lists(value: str) -> str:
    """`[glove,my vectors.bin]`, or for a sweep several such lists. Items in quotes are left as they are."""
    if not value.startswith(("[", "'", '"', "$")):
        value = f"[{value}]"
    if not (value.startswith("[") and value.endswith("]")) or re.search(r"[\[,] *['\"]|\$\{|^\[\]$", value):
        return value
    lists = (items.split(",") for items in re.split(r"\], *\[", value[1:-1]))
    return ",".join(f"[{','.join(quoted(item.strip()) for item in items)}]" for items in lists)
