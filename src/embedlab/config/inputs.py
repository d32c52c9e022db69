"""All that a job's settings name for reading, whether or not the job uses it."""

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
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import InputPattern
from embedlab.store.ownership import KEY


def inputs(config: Mapping[Any, Any], base: Path | None = None) -> list[InputPattern]:
    """Paths are relative to `base`."""
    keys = [
        "text.path",
        "teacher",
        "tagger.load",
        *(f"task.{key}" for key in declared(config, "task", "file_keys")),
    ]
    named = [("corpus.path", path) for path in corpus_paths(config)]
    named += [(key, text(config, key)) for key in keys]
    models = ["random", *(value(config, "models") or ())]
    vectors = [("embedding.path", text(config, "embedding.path"))]
    vectors += [("embedding.sources", name) for name in sources(config) if name not in models]
    vectors += [("also", name) for name in sources(config, "also") if name not in models]
    starts = ["model.init", *(f"models.{name}.init" for name in models)]
    vectors += [(key, text(config, key)) for key in starts]
    for key, name in vectors:
        if name and (name not in PRETRAINED or Path(name).is_file()):
            arrays = Path(name).parent / f"{glob.escape(Path(name).name)}.*np[yz]"  # gensim's side files
            named += [(key, name), (key, str(arrays))]
    if store := text(config, "store"):
        named.append(("store", f"{store}/*/{KEY}*"))
    if pipeline := text(config, "pipeline"):
        spec = importlib.util.find_spec(pipeline) if pipeline.isidentifier() else None
        named += [
            ("pipeline", folder) for folder in (pipeline, *((spec and spec.submodule_search_locations) or ()))
        ]
    shared = [
        ("data_dir", text(config, "data_dir")),
        ("GENSIM_DATA_DIR", os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")),
    ]
    base = base or Path.cwd()
    return [
        InputPattern(key, name, base, shared=(key, name) in shared) for key, name in (*named, *shared) if name
    ]


def corpus_paths(config: Any) -> list[str]:
    given = value(config, "corpus.path")
    return sources(config, "corpus.path") if isinstance(given, list | ListConfig) else [str(given or "")]


def declared(config: Any, section: str, name: str) -> tuple[str, ...]:
    """By the section's class. The job reports a faulty one."""
    with suppress(EmbedlabError, AttributeError):
        return tuple(getattr(ComponentSpec(section, text(config, f"{section}._target_")).load(), name))
    return ()


def value(config: Any, key: str) -> Any:
    """None for a setting that is missing or faulty. The job reports the fault."""
    with suppress(OmegaConfBaseException, TypeError):
        for name in key.split("."):
            if name not in list(config):  # OmegaConf takes milliseconds to word a KeyError
                return None
            config = config[name]
        return config
    return None


def text(config: Any, key: str) -> str:
    return str(value(config, key) or "")


def sources(config: Any, key: str = "embedding.sources") -> list[str]:
    with suppress(OmegaConfBaseException, TypeError):
        return list(map(str, value(config, key) or ()))
    return []
