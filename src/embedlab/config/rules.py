"""The general settings, each by its whole key. Those of a class are in its `rules`."""

from collections.abc import Mapping
from typing import Any

from embedlab import settings
from embedlab.effort import EFFORTS
from embedlab.settings import (
    COLUMN,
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

GENERAL: Mapping[str, Rule] = {
    **dict.fromkeys(["count", "jobs_at_once", "memory_mb", "min_count"], COUNT),
    **dict.fromkeys(["centre", "floor", "lexical", "lowercase", "underscores", "with_sources"], SWITCH),
    **dict.fromkeys(["hold_out", "repeatable"], Rule(or_null(SWITCH).holds, "true, false or null")),
    **dict.fromkeys(["data_dir", "pipeline", "store"], PATH),
    "checkpoint_seconds": number(lambda x: x >= 0, "a number of seconds, 0 or more"),
    "dim": WIDTH,
    "effort": one_of(*EFFORTS),
    **dict.fromkeys(["export", "teacher"], or_null(PATH)),
    "export_format": or_null(one_of("model2vec", "spacy", "fasttext", "jsonl")),
    "export_precision": one_of("float32", "float16", "int8"),
    "export_language": NAME,
    "words": or_null(list_of(NAME)),
    "pooling": or_null(one_of("mean", "sif")),
    "also": or_null(list_of(NAME)),
    "unknown": or_null(one_of("zero", "subwords")),
    "seed": SEED,
    "threads": or_null(whole(1, 4_096)),
    "whiten": number(lambda x: 0 <= x <= 1, "a number from 0 to 1"),
    "window": whole(1, 1_000),
}
RUNTIME = {"accelerator": one_of("cpu", "gpu"), "devices": whole(1, 1_000), "kernels": SWITCH}
"""Under `trainer`, where any other key is a flag of Lightning's."""

_CLOSED = {
    "corpus": {**_TEXT, "path": or_null(_PATHS)},
    "text": _TEXT,
    "teacher_prompts": dict.fromkeys(
        ["query", "document"], or_null(Rule(lambda x: isinstance(x, str), "text"))
    ),
    "thorough": {"seconds": POSITIVE, "seed": SEED},
    "embedding": {
        **{"name": NAME, "sources": list_of(NAME), "path": or_null(PATH)},
        **{"encoding": ENCODING, "allow_pickle": SWITCH},
    },
}
_OPEN = {
    "trainer": RUNTIME,
    "auto": {"tasks": or_null(list_of(NAME))},
    "tagger": dict.fromkeys(["save", "load"], or_null(PATH)),
}


def check(config: Mapping[str, Any]) -> None:
    settings.check(config, GENERAL)
    for section, rules in {**_CLOSED, **_OPEN}.items():
        if not isinstance(node := config.get(section, {}), Mapping):
            settings.check(config, {section: Rule(lambda _: False, "a section with settings inside it")})
        for name in sorted(node.keys() - rules.keys()) if section in _CLOSED else ():
            raise settings.unknown(f"{section}.{name}", (f"{section}.{known}" for known in rules))
        settings.check(node, rules, f"{section}.")
