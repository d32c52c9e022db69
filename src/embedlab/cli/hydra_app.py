"""Handing a command to Hydra."""

import os
import re
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import hydra
from hydra.errors import ConfigCompositionException

from embedlab.cli import conf, jobs
from embedlab.cli.arguments import quote_paths
from embedlab.cli.translate import resolve
from embedlab.errors import EmbedlabError, suggest


def run(command: str, arguments: Sequence[str]) -> None:
    conf.register()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises an error, rather than print it in its own way
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    # Hydra's parser takes the overrides only if no flag stands between them.
    sweep = ["-m"] if {"-m", "--multirun"} & set(arguments) else []
    rest = [argument for argument in quote_paths(arguments) if argument not in ("-m", "--multirun")]
    sys.argv = [f"embedlab {command}", *sweep, *rest]
    try:
        hydra.main(str(conf.FOLDER), command, version_base="1.3")(getattr(jobs, command))()
    except ConfigCompositionException as error:
        raise _reworded(error, command) from None


def compose(command: str, overrides: Sequence[str]) -> dict[str, Any]:
    """The checked settings of one job, without running it."""
    conf.register()
    try:
        with hydra.initialize_config_dir(str(conf.FOLDER), version_base="1.3"):
            return resolve(hydra.compose(command, quote_paths(overrides)))
    except ConfigCompositionException as error:
        raise _reworded(error, command) from None


def _reworded(error: Exception, command: str) -> Exception:
    """For a key that does not exist, Hydra's advice is to add it with +, which would do nothing."""
    unknown = re.match(r"Could not override '([^']+)'", str(error))
    if not unknown:
        return error
    key = unknown[1]
    group = key.partition(".")[0]
    if command != "train" and group == "model":
        return EmbedlabError(
            f"Only `train` takes {key}: here, write embedding=glove or models.glove.epochs=5."
        )
    if command == "train" and group in ("models", "embedding"):
        return EmbedlabError(f"`train` does not take {key}: write model=glove or model.epochs=5.")
    keys = set(_keys(compose(command, [])))
    for path in conf.FOLDER.glob("*/*.yaml"):
        if path.parent.name == group and group in keys:
            keys.update(_keys({group: conf.option(group, path.stem)}))
    if key in keys:
        return EmbedlabError(
            f"The chosen {group} has no setting {key}: --help with that choice lists its own."
        )
    return EmbedlabError(f"There is no setting {key}: {suggest(key, keys)}")


def _keys(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in settings.items():
        yield prefix + name
        if isinstance(value, Mapping):
            yield from _keys(value, f"{prefix}{name}.")
