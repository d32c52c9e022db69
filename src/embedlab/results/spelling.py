"""Results and settings, in the words of the command line."""

from collections.abc import Mapping
from typing import Any

from embedlab.results.result import Result


def name_of(result: Result) -> str:
    """The name of what was scored, such as `glove`, `best-pca` or `joint+lexical`."""
    name = "+".join(result.sources) if result.embedding in ("custom", "file") else result.embedding
    if len(result.sources) > 1 or result.combination != "concat":
        name += f"-{result.combination}"
    if result.is_lexical:
        name += "+lexical"
    return name


def spelt(value: Any) -> str:
    """A setting's value as a user would type it."""
    if isinstance(value, list):
        return f"[{','.join(map(spelt, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def found_settings(provenance: Mapping[str, Any]) -> dict[str, str]:
    """The settings that give a search's vectors without the search, and score them on the same items."""
    search = provenance["search"]
    found = {"combination": "blend"}
    found |= {f"combination.{name}": spelt(value) for name, value in search["recipe"].items()}
    if provenance["vocabulary"] == "union":
        found["combination.vocabulary"] = "union"
    if search["word_tasks"]:
        found["hold_out"] = "true"
    return found
