"""Train, combine and compare word embeddings. Names outside `__all__` are internal."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embedlab.api import Workbench
    from embedlab.embedding import Embedding
    from embedlab.errors import EmbedlabError
    from embedlab.inference.tagging.tagger import Tagger
    from embedlab.inference.texts.classifier import Classifier
    from embedlab.inference.texts.index import Index
    from embedlab.report.comparison import Comparison
    from embedlab.results.result import Result

# PyTorch's threads spin while they wait, by default for so long that a busy machine all but stops them.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")

__all__ = ["Classifier", "Comparison", "Embedding", "EmbedlabError", "Index", "Result", "Tagger", "Workbench"]

_HOMES = {
    "Classifier": "inference.texts.classifier",
    "Comparison": "report.comparison",
    "Embedding": "embedding",
    "EmbedlabError": "errors",
    "Index": "inference.texts.index",
    "Result": "results.result",
    "Tagger": "inference.tagging.tagger",
    "Workbench": "api",
}

if not TYPE_CHECKING:  # a type checker would take any name for one of the package's

    def __getattr__(name: str) -> Any:
        """Import a public name on first use, so that `--help` waits for no library."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
