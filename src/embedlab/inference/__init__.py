"""Using a finished model: word and text vectors, a tagger, a classifier or a search index, in NumPy.

This package is also built alone, as `embedlab_inference`. So it imports its own modules by relative names,
and nothing else of embedlab.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .embedding import Embedding
    from .errors import EmbedlabError
    from .tagging.tagger import Tagger
    from .texts.classifier import Classifier
    from .texts.index import Index

__all__ = ["Classifier", "Embedding", "EmbedlabError", "Index", "Tagger"]

_MODULES = {
    "Classifier": ".texts.classifier",
    "Embedding": ".embedding",
    "EmbedlabError": ".errors",
    "Index": ".texts.index",
    "Tagger": ".tagging.tagger",
}

if not TYPE_CHECKING:  # a type checker would take any name for one of the package's

    def __getattr__(name: str) -> Any:
        """Import a public name on first use, so that importing the errors alone waits for no library."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
