"""The model card: how an export was made, and what it scored, in Markdown."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from embedlab.export.base_names import base_name, shareable_arguments, with_base_names
from embedlab.inference.embedding import Embedding
from embedlab.inference.errors import visible

MARK = "\n<!-- Written by embedlab. An export replaces a card that ends in this line. -->\n"


class Scored(NamedTuple):
    """A test score of the vectors."""

    task: str
    dataset: str
    metric: str
    score: float


class History(NamedTuple):
    """What a command knows beyond the vectors' provenance."""

    scores: Sequence[Scored] = ()
    command: str = ""  # that makes the export again
    scoring: Mapping[str, Any] = {}  # the settings under which `embedding=file` scores it the same

    @classmethod
    def of(cls, provenance: Mapping[str, Any]) -> "History":
        """The history that a loaded export brought with it, which is empty for any other vectors."""
        scores, command, scoring = provenance.get("history", cls())
        return cls.shareable([Scored(*score) for score in scores], shlex.split(command), scoring)

    @classmethod
    def shareable(
        cls, scores: Sequence[Scored], command: Sequence[str], scoring: Mapping[str, Any]
    ) -> "History":
        """A history that can be published, with base names in the place of paths."""
        scores = [score._replace(dataset=base_name(score.dataset)) for score in scores]
        return cls(scores, shlex.join(shareable_arguments(command)), scoring)


class Description(NamedTuple):
    """What an export says of itself. It names no folder of the user's."""

    provenance: Mapping[str, Any]
    card: str
    scoring: Mapping[str, Any]

    @classmethod
    def of(
        cls, embedding: Embedding, history: History | None = None, losses: Sequence[str] = ()
    ) -> "Description":
        """`losses` are what the format cannot hold. Without a history, the embedding's own is kept."""
        history = history or History.of(embedding.provenance)
        provenance = with_base_names(embedding.provenance)
        provenance.pop("card", None)
        if any(history):
            provenance["history"] = history
        return cls(provenance, _card(embedding, provenance, history, losses), history.scoring)


def _card(
    embedding: Embedding, provenance: Mapping[str, Any], history: History, losses: Sequence[str]
) -> str:
    items = {
        "Size": f"{len(embedding):,} words, {embedding.dim} dimensions",
        "Pooling": embedding.pooling_by().weighting,
        "Lost in this format": "; ".join(losses),
    }
    lines = [f"# Word vectors: {_code(provenance.get('name', 'vectors'))}", ""]
    lines += [f"- {name}: {text}" for name, text in items.items() if text]
    lines += dict.fromkeys(_made(provenance))
    if history.scores:
        lines += ["", "Test scores, before the export:", ""]
        lines += [
            f"- {_code(s.task)} on {_code(s.dataset)}: {s.metric} {s.score:.1f}" for s in history.scores
        ]
    if history.command:
        lines += [
            "",
            f"To make it again, with embedlab {version('embedlab')}:",
            "",
            f"    {visible(history.command)}",
        ]
    return "\n".join(lines) + "\n" + MARK


def _made(provenance: Mapping[str, Any]) -> Iterator[str]:
    """The lines that say what the vectors, and any sources of theirs, were made from."""
    name = _code(provenance.get("name", "vectors"))
    if (corpus := provenance.get("corpus")) and "sources" not in provenance:
        digest = f", SHA-256 {provenance['corpus_sha256']}" if "corpus_sha256" in provenance else ""
        reading = f"min_count={corpus['min_count']} lowercase={str(corpus['lowercase']).lower()}"
        yield f"- Corpus: {_code(corpus['name'])}, {corpus['size']:,} tokens{digest}; {_code(reading)}"
    if "teacher" in provenance:
        licence = provenance.get("teacher_licence")
        terms = f"under the licence {_code(licence)}" if licence else "which states no licence"
        yield f"- Teacher: {_code(provenance['teacher'])} at {provenance['revision']}, {terms}"
    if "sha256" in provenance:
        yield f"- Read from {name}, with the hash {provenance['sha256']}"
    if "exported" in provenance:
        yield from _made(provenance["exported"])
    if settings := provenance.get("search", {}).get("recipe") or provenance.get("settings"):
        yield f"- Settings of {name}: {_code(' '.join(f'{key}={value}' for key, value in settings.items()))}"
    for source in provenance.get("sources", []):
        yield from _made(source)


def _code(text: object) -> str:
    """The text as a span of code, so that Markdown obeys nothing in a user's names."""
    shown = visible(str(text))
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    return f"{fence} {shown} {fence}" if fence[1:] else f"`{shown}`"
