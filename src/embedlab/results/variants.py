"""Names for the rows and columns of a table, with just the settings that tell them apart."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from embedlab.effort import is_left
from embedlab.results.result import Result
from embedlab.results.spelling import name_of, spelt
from embedlab.tasks.families import is_task_setting

Facets = dict[str, Any]
"""All that may tell a result from another: its settings, and the first digits of its inputs' hashes."""

_HASHES = ("corpus#", "files#", "dev#", "data#")  # a failed job, or an old result, has these empty
_TAGGER = "tagger.model"  # from which the tagger's other settings follow
_DIGITS = 6


def row_names(results: Sequence[Result]) -> list[str]:
    """The name of each result's row, such as `glove` or `glove dim=50`."""
    names = [name_of(result) for result in results]
    variants = _variants(names, [_embedding_facets(result) for result in results])
    return [f"{name} {variant}".rstrip() for name, variant in zip(names, variants, strict=True)]


def column_variants(results: Sequence[Result]) -> list[str]:
    """For each result, the settings that tell its column from others of the same task and data set."""
    tasks = [(result.task, result.dataset) for result in results]
    return _variants(tasks, [_task_facets(result) for result in results])


def without_setting(name: str, key: str, value: Any) -> str:
    """A row's name, or a column's variant, with that setting taken out."""
    return f" {name} ".replace(f" {key}={spelt(value)} ", " ").strip()


def _embedding_facets(result: Result) -> Facets:
    facets = {"effort": result.effort, "unknown": result.unknown}
    facets |= {key: value for key, value in result.settings.items() if not is_task_setting(key)}
    # The data folder tells results apart only where they have no hashes of what they read from it.
    if result.inputs or result.provenance.keys() <= {"role"}:
        facets.pop("data_dir", None)
    return facets | {
        "sources": "+".join(result.sources),
        "corpus#": result.inputs.get("corpus", "")[:_DIGITS],
        "files#": _file_hashes(result.provenance),
        "dev#": result.provenance.get("judged_on", "")[:_DIGITS],
    }


def _file_hashes(provenance: Mapping[str, Any]) -> str:
    if "sources" in provenance:
        return "".join(map(_file_hashes, provenance["sources"]))
    return str(provenance.get("sha256", ""))[:_DIGITS]


def _task_facets(result: Result) -> Facets:
    facets = {key: value for key, value in result.settings.items() if is_task_setting(key)}
    return facets | {"data#": result.inputs.get("data", "")[:_DIGITS]}


def _variants(names: Sequence[Hashable], facets: Sequence[Facets]) -> list[str]:
    """For each result, the facets that tell it from the other results of its name.

    Facets are tried in turn, the tagger's model first and the hashes last. One is shown only where it divides
    results that those before it left together, so a setting that merely follows from another is not shown.
    """
    variants = [""] * len(names)
    keys = dict.fromkeys(key for own in facets for key in own)
    for key in sorted(keys, key=lambda key: (key in _HASHES, key != _TAGGER)):
        groups = defaultdict(list)
        for index, own in enumerate(facets):
            if _is_known(key, own.get(key)):
                groups[names[index], variants[index]].append(index)
        for group in groups.values():
            values = {index: facets[index].get(key) for index in group}
            if len(set(map(repr, values.values()))) == 1:
                continue
            for index, value in values.items():
                if value not in (None, ""):
                    shown = f"{key}{value}" if key in _HASHES else f"{key}={spelt(value)}"
                    variants[index] = f"{variants[index]} {shown}".lstrip()
    return variants


def _is_known(key: str, value: Any) -> bool:
    """Whether a facet has its value. A job may fail before it hashes its inputs, or settles its `effort`."""
    return bool(value) if key in _HASHES else not is_left(value)
