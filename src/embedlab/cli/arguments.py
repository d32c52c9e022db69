"""Command-line arguments on their way to Hydra."""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

_PATH_KEYS = {
    *("corpus.path", "data_dir", "store", "export", "task.train", "task.dev", "task.test"),
    *("hydra.run.dir", "hydra.sweep.dir"),
}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def quote_paths(arguments: Sequence[str]) -> list[str]:
    """Hydra's grammar trips over accents, brackets and `~`, and takes `2024` for a number: quote each path.

    In a sweep, commas part the values, unless the whole is the name of a file.
    """
    sweep = "-m" in arguments or "--multirun" in arguments
    result = []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if key_of(key) in _PATH_KEYS and equals and value != "null" and not value.startswith(("'", '"')):
            paths = value.split(",") if sweep and not Path(value).expanduser().exists() else [value]
            argument = f"{key}={','.join(map(quoted, paths))}"
        result.append(argument)
    return result


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
