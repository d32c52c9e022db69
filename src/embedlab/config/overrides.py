"""Overrides, the `key=value` arguments of a command, and the quoting that lets Hydra's grammar take them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from hydra.core.override_parser import types
from hydra.core.override_parser.overrides_parser import OverridesParser

from embedlab.errors import EmbedlabError
from embedlab.results.spelling import spelt
from embedlab.system.files import expand

READING_KEYS = "embedding.encoding", "embedding.allow_pickle"  # they say how vectors are read, and not which
SAVE_KEYS = "tagger.save", "classifier.save", "index.save"
LOAD_KEYS = "tagger.load", "classifier.load", "index.load"

_PATH_KEYS = {
    *("corpus.path", "embedding.path", "data_dir", "store", "export", "task.train", "task.dev", "task.test"),
    *("task.path", "text.path", "pipeline", "hydra.run.dir", "hydra.sweep.dir"),
    *("task.documents", "task.queries", "task.judgements", "teacher", *SAVE_KEYS, *LOAD_KEYS),
    *("corpus.field", "text.field"),  # no paths, but as free in their spelling
}
_INIT_KEY = re.compile(r"(model|models\.[^.]+)\.init")
_LIST_KEYS = "embedding.sources", "also", "words", "queries", "task.missing_labels"
_HAS_A_LIST = re.compile(r"(.*,)?\[.*\](,.*)?")
_QUOTES = "'", '"'
_EXAMPLES = {  # for a user who gives a value to a whole section
    "corpus": "path=my.txt",
    "tagger": "epochs=5",
    "classifier": "save=my.safetensors",
    "index": "save=my.safetensors",
    "analogy": "candidates=30000",
    "auto": "seconds=60",
    "thorough": "seconds=600",
    "text": "path=my.txt",
    "teacher_prompts": "query=...",
    "models": "glove.epochs=5",
}


@dataclass(frozen=True)
class Override:
    """One override. Its `value` is in Hydra's grammar, and so in a sweep may stand for several values."""

    key: str
    value: str | None = None  # None where there is no `=`, as in ~key
    prefix: str = ""  # +, ++ or ~

    @classmethod
    def parse(cls, argument: str) -> "Override":
        """The override that an argument of the command line spells."""
        start, equals, value = argument.partition("=")
        key = start.lstrip("+~")
        return cls(key, value if equals else None, start.removesuffix(key))

    @classmethod
    def of(cls, key: str, *values: Any) -> "Override":
        """The override that gives the key a value, or sweeps it over several. Odd text must be `quoted`."""
        return cls(key, ",".join("null" if value is None else spelt(value) for value in values))

    def __str__(self) -> str:
        return self.prefix + self.key + ("" if self.value is None else f"={self.value}")

    @property
    def section(self) -> str:
        """The first name of its key, such as `task` for task.train, and for task itself."""
        return self.key.partition(".")[0]

    def is_inside(self, section: str) -> bool:
        """Whether it sets a key within the section, rather than choosing the section's file."""
        return self.key.startswith(f"{section}.")

    @property
    def parsed(self) -> types.Override:
        """The override as Hydra understands it."""
        return _parsed(str(self))

    def for_each_job(self) -> list["Override"]:
        """An override with one value for each that this one sweeps over. An interval gives its start."""
        if self.value is None:
            return [self]
        if self.parsed.is_interval_sweep():
            values = [str(self.parsed.value().start)]  # type: ignore[union-attr]
        elif self.parsed.is_sweep_override():
            values = list(self.parsed.sweep_string_iterator())
        else:
            values = [self.parsed.get_value_element_as_str()]
        return [replace(self, value=value) for value in values]

    def prepared(self, *, sweep: bool = False) -> "Override":
        """The override that Hydra must get for this one, as a user typed it, to mean what the user meant."""
        key, value = self.key, self.value
        if key in _EXAMPLES and not (value or "").startswith("{"):
            raise EmbedlabError(
                f"{key} holds several settings: write one of them, as in {key}.{_EXAMPLES[key]}."
            )
        # A key may be added whether or not it is there, since its class refuses an unknown one.
        prefix = "++" if "." in key and self.prefix.startswith("+") else self.prefix
        if value is None or value == "null":
            return Override(key, value, prefix)
        if key in _LIST_KEYS:
            return Override(key, _quoted_lists(value))
        if key == "text.field" and _HAS_A_LIST.fullmatch(value):
            return Override(key, value, prefix)
        if key == "corpus.path" and _HAS_A_LIST.fullmatch(value) and not expand(value).exists():
            return Override(key, _quoted_paths_and_lists(value))
        if value.startswith(_QUOTES):
            return Override(key, value, prefix)
        if self.is_inside("teacher_prompts"):
            return Override(key, quoted(value))  # with its commas and its last space
        if key in _PATH_KEYS or _INIT_KEY.fullmatch(key):
            # Hydra's grammar trips over accents, brackets and `~`, and takes 2024 for a number.
            # In a sweep, commas part the values, unless the whole is the name of a file.
            paths = value.split(",") if sweep and not expand(value).exists() else [value]
            value = ",".join(map(quoted, paths))
        return Override(key, value, prefix)

    def as_typed(self) -> str:
        """The override for a user to type, without the quotes that `prepared` would put back."""
        bare = replace(self, value=self.value and self.value.replace("'", ""))
        return str(bare if bare.prepared() == self else self)


def prepare(overrides: Iterable[Override], *, sweep: bool = False) -> list[Override]:
    """The overrides that a user typed, as Hydra must get them."""
    return [override.prepared(sweep=sweep) for override in overrides]


def values_by_key(overrides: Iterable[Override]) -> dict[str, list[str]]:
    """For each key that is given a value, its value in each job of a sweep."""
    return {
        override.key: [str(one.value) for one in override.for_each_job()]
        for override in overrides
        if override.value is not None
    }


def first_job(overrides: Iterable[Override]) -> list[Override]:
    """The overrides of a sweep's first job."""
    return [override.for_each_job()[0] for override in overrides]


def quoted(text: str) -> str:
    """The text as one value of Hydra's grammar, whatever it holds."""
    return types.QuotedString(text, types.Quote.single).with_quotes()


@cache
def _parsed(text: str) -> types.Override:
    return OverridesParser.create().parse_override(text)


def _quoted_lists(value: str) -> str:
    """A list such as `[glove,my vectors.bin]`, or for a sweep several, with each item in quotes.

    A list in which the user has put quotes or an interpolation is left as it is.
    """
    if not value.startswith(("[", "$", *_QUOTES)):
        value = f"[{value}]"
    if not (value.startswith("[") and value.endswith("]")) or re.search(r"[\[,] *['\"]|\$\{|^\[\]$", value):
        return value
    lists = (items.split(",") for items in re.split(r"\], *\[", value[1:-1]))
    return ",".join(f"[{','.join(quoted(item.strip()) for item in items)}]" for items in lists)


def _quoted_paths_and_lists(value: str) -> str:
    """The values of a sweep, each a path or a list of paths, with every path in quotes."""
    items = []
    for item in re.findall(r"\[.*?\](?=,|$)|[^,]+", value):
        if item.startswith("["):
            items.append(_quoted_lists(item))
        else:
            items.append(item if item.startswith(_QUOTES) else quoted(item))
    return ",".join(items)
