"""Results and settings, in the words of the command line."""

from collections.abc import Mapping
from typing import Any

from embedlab.results.result import Result


def name_of(result: Result) -> str:
    name = "+".join(result.sources) if result.embedding in ("custom", "file") else result.embedding
    alone = len(result.sources) <= 1 and result.combination == "concat"
    return (name if alone else f"{name}-{result.combination}") + "+lexical" * bool(
        result.settings.get("lexical")
    )


def spelt(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(spelt, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def found_settings(provenance: Mapping[str, Any]) -> list[str]:
    """Those that give a search's vectors without the search, and score them as fairly."""
    search = provenance["search"]
    recipe = {**search["recipe"], **({"vocabulary": "union"} if provenance["vocabulary"] == "union" else {})}
    settings = (f"combination.{name}={spelt(value)}" for name, value in recipe.items())
    return ["combination=blend", *settings, *["hold_out=true"] * bool(search["word_tasks"])]
