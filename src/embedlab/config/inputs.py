"""All that a job's settings name for reading, whether or not the job uses it.

A launch is planned before its jobs have checked their settings, so these functions put up with faulty ones.
"""

import glob
import importlib.util
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from omegaconf import ListConfig
from omegaconf.errors import OmegaConfBaseException

from embedlab.component import ComponentSpec
from embedlab.config.overrides import LOAD_KEYS
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import InputPattern
from embedlab.store.ownership import KEY


def inputs(config: Mapping[Any, Any], base: Path | None = None) -> list[InputPattern]:
    """The files and folders that the settings name for reading, relative to `base` or the working folder."""
    task_files = [f"task.{key}" for key in declared(config, "task", "file_keys")]
    named = [("corpus.path", path) for path in _corpus_paths(config)]
    named += [(key, text(config, key)) for key in ("text.path", "teacher", *LOAD_KEYS, *task_files)]
    for key, name in _vector_files(config):
        arrays = Path(name).parent / f"{glob.escape(Path(name).name)}.*np[yz]"  # gensim's side files
        named += [(key, name), (key, str(arrays))]
    if store := text(config, "store"):
        named.append(("store", f"{store}/*/{KEY}*"))
    if pipeline := text(config, "pipeline"):
        package = importlib.util.find_spec(pipeline) if pipeline.isidentifier() else None
        folders = (package and package.submodule_search_locations) or ()
        named += [("pipeline", folder) for folder in (pipeline, *folders)]
    shared = [
        ("data_dir", text(config, "data_dir")),
        ("GENSIM_DATA_DIR", os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")),
    ]
    base = base or Path.cwd()
    return [
        InputPattern(key, name, base, shared=(key, name) in shared) for key, name in (*named, *shared) if name
    ]


def _vector_files(config: Any) -> list[tuple[str, str]]:
    """The key and the path of each vector file that the settings name."""
    models = ["random", *(value(config, "models") or ())]
    named = [("embedding.path", text(config, "embedding.path"))]
    for key in "embedding.sources", "also":
        named += [(key, name) for name in names(config, key) if name not in models]
    for key in "model.init", *(f"models.{name}.init" for name in models):
        named.append((key, text(config, key)))
    return [(key, name) for key, name in named if name and (name not in PRETRAINED or Path(name).is_file())]


def _corpus_paths(config: Any) -> list[str]:
    given = value(config, "corpus.path")
    return names(config, "corpus.path") if isinstance(given, list | ListConfig) else [str(given or "")]


def declared(config: Any, section: str, name: str) -> tuple[str, ...]:
    """An attribute of the section's class, such as `outputs`. A faulty class has none: the job reports it."""
    with suppress(EmbedlabError, AttributeError):
        return tuple(getattr(ComponentSpec(section, text(config, f"{section}._target_")).load(), name))
    return ()


def value(config: Any, key: str) -> Any:
    """The setting of that dotted key, or None if it is missing or faulty. The job reports the fault."""
    with suppress(OmegaConfBaseException, TypeError):
        for name in key.split("."):
            if name not in list(config):  # OmegaConf takes milliseconds to word a KeyError
                return None
            config = config[name]
        return config
    return None


def text(config: Any, key: str) -> str:
    """The setting as text, which is empty if it is null, false, missing or faulty."""
    return str(value(config, key) or "")


def names(config: Any, key: str) -> list[str]:
    """The items of a setting that is a list, or none if it is null, missing or faulty."""
    with suppress(OmegaConfBaseException, TypeError):
        return list(map(str, value(config, key) or ()))
    return []
