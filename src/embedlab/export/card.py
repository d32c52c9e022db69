"""The model card: how an export was made, and what it scored, in Markdown."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from embedlab.export.base_names import base_name, shareable_arguments
from embedlab.system.escapes import visible

MARK = "\n<!-- Written by embedlab. An export replaces a card that ends in this line. -->\n"


class Scored(NamedTuple):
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
        """That which a loaded export brought with it."""
        scores, command, scoring = provenance.get("history", cls())
        return cls.shareable([Scored(*score) for score in scores], shlex.split(command), scoring)

    @classmethod
    def shareable(
        cls, scores: Sequence[Scored], command: Sequence[str], scoring: Mapping[str, Any]
    ) -> "History":
        """With base names in the place of paths."""
        scores = [score._replace(dataset=base_name(score.dataset)) for score in scores]
        return cls(scores, shlex.join(shareable_arguments(command)), scoring)


def card(
    provenance: Mapping[str, Any], shape: Sequence[int], history: History, about: Mapping[str, str]
) -> str:
    """`about` has further lines for its list."""
    items = {"Size": "{:,} words, {} dimensions".format(*shape), **about}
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
    """So that a user's names stay text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", shown := visible(str(text)))), default=0))
    return f"{fence} {shown} {fence}" if fence[1:] else f"`{shown}`"
