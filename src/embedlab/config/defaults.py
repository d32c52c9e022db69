"""The defaults that follow from other settings. The YAML files call them as OmegaConf resolvers."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, Node, OmegaConf

from embedlab.config import inputs
from embedlab.datasets.pretrained import OF_FILES
from embedlab.effort import CLASSIC, STANDARD, ByEffort
from embedlab.errors import EmbedlabError
from embedlab.system.files import expand
from embedlab.tasks.families import BILSTM, CRF


@dataclass(frozen=True)
class VectorOrigins:
    """Where a job's vectors come from. The sample's sizes and labels suit only what is trained on it."""

    any_from_corpus: bool  # whether some are trained on the job's corpus
    any_from_outside: bool  # whether some are not


_given: ContextVar[VectorOrigins | None] = ContextVar("given", default=None)


@contextmanager
def given_vectors(origins: VectorOrigins | None) -> Iterator[None]:
    """Within the block, defaults are those for finished vectors of these origins, and not for `embedding`.

    A caller that holds its vectors as objects, as a Workbench does, has no settings that describe them.
    """
    token = _given.set(origins)
    try:
        yield
    finally:
        _given.reset(token)


def register(*, for_display: bool = False) -> None:
    """Tell OmegaConf of the resolvers. Hydra can display only plain values, and so no `ByEffort`."""
    resolvers = {
        "by_preset": _by_preset,
        "by_effort": _by_effort_as_text if for_display else _by_effort,
        "default_effort": _default_effort,
        "exported_unknown": _exported_unknown,
        "trains_on_tags": _trains_on_tags,
    }
    for name, resolver in resolvers.items():
        OmegaConf.register_new_resolver(name, resolver, replace=True)


def vector_origins(config: Any) -> VectorOrigins:
    """Where the job's vectors come from: as the caller has said, or else by the settings of `embedding`."""
    given = _given.get()
    if given:
        return given
    embedding = config.get("embedding")
    if embedding is None:  # as for `train`
        return VectorOrigins(any_from_corpus=True, any_from_outside=False)
    sources = set(embedding.get("sources") or []) - {CRF}  # which suits any labels
    trained = sources & {"random", *config["models"]}
    return VectorOrigins(bool(trained), any_from_outside=bool(embedding["path"] or sources - trained))


def task_is_corpus(config: Any) -> bool:
    """Whether models train on the task's texts: it offers them, and the user chose no corpus or preset."""
    offers = inputs.value(config, "task.is_corpus")
    return bool(offers and not config["corpus"]["path"] and "user_datasets" in config["data"])


def export_scoring(path: Any) -> dict[str, Any]:
    """The `effort`, `unknown` and `data` with which an export of ours was scored, and so is scored again.

    Any other file has none. Nor has a faulty export, which the job will report.
    """
    if not (isinstance(path, str) and path.lower().endswith(".safetensors")):
        return {}
    from embedlab.inference.model_file import ModelFile

    has_moved = HydraConfig.initialized() and HydraConfig.get().job.chdir
    with suppress(EmbedlabError, OSError, TypeError, ValueError):
        file = Path(HydraConfig.get().runtime.cwd if has_moved else "", expand(path))
        return dict(ModelFile(file, mmap=True).records.get("scoring", {})) if file.is_file() else {}
    return {}


def _by_preset(values: Mapping[str, Any], *, _parent_: DictConfig, _root_: DictConfig) -> Any:
    """The value for the data preset. The user's data, and a preset without a value, get that of `open`."""
    preset = _root_.data.name
    if preset not in values or (preset == "sample" and not _suits_sample(_parent_, _root_)):
        preset = "open"
    return values[preset]


def _suits_sample(section: DictConfig, config: DictConfig) -> bool:
    """Whether a section works on the sample's corpus or labels, and so is to get its reduced settings."""
    if _has_users_corpus(config):
        return False
    if "embedding" in config and section is config.tagger:
        # The tagger's settings must not depend on which embedding is chosen, or a sweep would not be fair.
        is_outside = config.embedding.path and _scoring(config).get("data") != "sample"
        return not (is_outside or config.task.get("train"))
    return vector_origins(config).any_from_corpus


def _by_effort(classic: Any, *others: Any, _node_: Node, _parent_: DictConfig, _root_: DictConfig) -> Any:
    """The first value under effort=classic. Else the second, or without one a `ByEffort` for the setting.

    Only the paper's tagger has classic values.
    """
    is_other_tagger = _parent_ is _root_.get("tagger") and _parent_.get("model") == BILSTM
    if _root_.get("effort", CLASSIC) == CLASSIC and not is_other_tagger:
        return classic
    return others[0] if others else ByEffort(str(_node_._key()), classic)


def _by_effort_as_text(*values: Any, _node_: Node, _parent_: DictConfig, _root_: DictConfig) -> Any:
    value = _by_effort(*values, _node_=_node_, _parent_=_parent_, _root_=_root_)
    return str(value) if isinstance(value, ByEffort) else value


def _default_effort(*, _root_: DictConfig) -> str:
    preset = _root_.data.name
    if preset == "open" or (_has_users_corpus(_root_) and preset != "paper"):
        return STANDARD
    return str(_scoring(_root_).get("effort", CLASSIC))


def _exported_unknown(*, _root_: DictConfig) -> str | None:
    return _scoring(_root_).get("unknown")


def _trains_on_tags(*, _root_: DictConfig) -> bool:
    """Whether the user gave tagged sentences, and an embedding that has yet to be trained."""
    if _given.get() or not (_root_.task.get("train") and "embedding" in _root_):
        return False
    if _root_.embedding.name == "custom":
        return bool(set(_root_.models) & set(_root_.embedding.sources))
    return _root_.embedding.name not in OF_FILES


def _has_users_corpus(config: DictConfig) -> bool:
    return bool(config.corpus.path) or task_is_corpus(config)


def _scoring(config: DictConfig) -> dict[str, Any]:
    return export_scoring(inputs.value(config, "embedding.path"))
