"""Train, combine and compare word embeddings. Names outside `__all__` are internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embedlab.embedding import Embedding
    from embedlab.errors import EmbedlabError
    from embedlab.experiment.results import Result
    from embedlab.workbench import Workbench

__all__ = ["Embedding", "EmbedlabError", "Result", "Workbench"]

_HOMES = {
    "Embedding": "embedding",
    "EmbedlabError": "errors",
    "Result": "experiment.results",
    "Workbench": "workbench",
}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that `--help` waits for no library."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
