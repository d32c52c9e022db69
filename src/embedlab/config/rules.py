"""The rules for the general settings. Those for the settings of a class are in its own `rules`."""

from collections.abc import Mapping
from typing import Any

from embedlab import settings
from embedlab.effort import EFFORTS
from embedlab.settings import (
    COLUMN,
    COLUMNS,
    COUNT,
    ENCODING,
    NAME,
    PATH,
    POSITIVE,
    SEED,
    SWITCH,
    WIDTH,
    Rule,
    list_of,
    number,
    one_of,
    or_null,
    whole,
)

_READING = one_of("auto", "text", "prose", "wrapped", "wiki", "jsonl", "csv", "numbered", "tagged", "conllu")
_PATHS = Rule(lambda x: PATH.holds(x) or list_of(PATH).holds(x), "a path, or a list of paths")
_TEXT = {"path": or_null(PATH), "format": _READING, "field": COLUMN, "encoding": ENCODING}
_FILES = {"save": or_null(PATH), "load": or_null(PATH)}  # of a predictor

_SWITCH_OR_NULL = Rule(or_null(SWITCH).holds, "true, false or null")
_PROMPT = or_null(Rule(lambda x: isinstance(x, str), "text"))
_SECTION = Rule(lambda x: isinstance(x, Mapping), "a section with settings inside it")

_GENERAL: Mapping[str, Rule] = {
    "also": or_null(list_of(NAME)),
    "centre": SWITCH,
    "checkpoint_seconds": number(lambda x: x >= 0, "a number of seconds, 0 or more"),
    "count": COUNT,
    "data_dir": PATH,
    "dim": WIDTH,
    "effort": one_of(*EFFORTS),
    "export": or_null(PATH),
    "export_format": or_null(one_of("model2vec", "spacy", "fasttext", "jsonl")),
    "export_language": NAME,
    "export_precision": or_null(one_of("float32", "float16", "int8")),
    "floor": SWITCH,
    "hold_out": _SWITCH_OR_NULL,
    "jobs_at_once": COUNT,
    "lexical": SWITCH,
    "lowercase": SWITCH,
    "memory_mb": COUNT,
    "min_count": COUNT,
    "pipeline": PATH,
    "pooling": or_null(one_of("mean", "sif")),
    "queries": or_null(list_of(Rule(lambda x: isinstance(x, str), "text"))),
    "repeatable": _SWITCH_OR_NULL,
    "seed": SEED,
    "store": PATH,
    "teacher": or_null(PATH),
    "threads": or_null(whole(1, 4_096)),
    "underscores": SWITCH,
    "unknown": or_null(one_of("zero", "subwords")),
    "whiten": number(lambda x: 0 <= x <= 1, "a number from 0 to 1"),
    "window": whole(1, 1_000),
    "with_sources": SWITCH,
    "words": or_null(list_of(NAME)),
}
RUNTIME = {"accelerator": one_of("cpu", "gpu"), "devices": whole(1, 1_000), "kernels": SWITCH}
"""The settings under `trainer` that are ours. Any other key there is a flag of Lightning's."""

_CLOSED = {  # sections that have no other keys
    "corpus": {**_TEXT, "path": or_null(_PATHS)},
    "text": {**_TEXT, "field": or_null(COLUMNS)},
    "classifier": _FILES,
    "index": _FILES,
    "teacher_prompts": {"query": _PROMPT, "document": _PROMPT},
    "thorough": {"seconds": POSITIVE, "seed": SEED},
    "embedding": {
        "name": NAME,
        "sources": list_of(NAME),
        "path": or_null(PATH),
        "encoding": ENCODING,
        "allow_pickle": SWITCH,
    },
}
_OPEN = {  # sections whose other keys are checked by a class
    "trainer": RUNTIME,
    "auto": {"tasks": or_null(list_of(NAME))},
    "tagger": _FILES,
}


def check(config: Mapping[str, Any]) -> None:
    """Refuse the first general setting that breaks its rule, or that its section does not have."""
    settings.check(config, _GENERAL)
    for section, rules in (_CLOSED | _OPEN).items():
        settings.check(config, {section: _SECTION})
        node = config.get(section, {})
        strangers = node.keys() - rules.keys()
        if strangers and section in _CLOSED:
            raise settings.unknown(f"{section}.{min(strangers)}", (f"{section}.{known}" for known in rules))
        settings.check(node, rules, f"{section}.")
