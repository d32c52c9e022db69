"""What a text task measures besides its score, and the settings that dev data chose."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from embedlab.report import wording
from embedlab.results.grid import Grid
from embedlab.results.standings import Standings

_MEASURES = {
    "macro_f1": "macro-F1",
    "score_without_repeats": "without repeats",
    "recall@10": "recall@10",
    "recall@100": "recall@100",
    "mrr@10": "MRR@10",
}


class Details(NamedTuple):
    """The table of one text task's measures."""

    title: str
    heads: list[str]
    lines: dict[str, dict[str, str]]  # row -> head -> cell


def measures(details: Mapping[str, Any]) -> dict[str, str]:
    """The measures and chosen settings in a result's details, as text. Only a text task has any."""
    if "texts_per_second" not in details:
        return {}
    found = {name: wording.points(details[key]) for key, name in _MEASURES.items() if key in details}
    found |= {key: str(details[key]) for key in ("pooling", "C") if details.get(key)}
    if details.get("characters"):
        found["character n-grams"] = "yes"
    if details.get("class_weights"):
        found["class weights"] = str(details["class_weights"])
    if 0 < details["lexical_share"] < 1:
        found["baseline's share"] = str(details["lexical_share"])
    found["texts a second"] = wording.speed(details["texts_per_second"])
    if confused := details.get("confused"):
        pairs = ("{gold} as {predicted} ({texts})".format(**pair) for pair in confused[:3])
        found["most confused"] = "; ".join(pairs)
    return found


def tables(grid: Grid) -> list[Details]:
    """A table for each text task, with the measures of each row's first run."""
    found = []
    for column in grid.columns:
        lines = {row.name: measures(row.cells[column].runs[0].result.details) for row in grid.scored(column)}
        fullest_first = sorted(lines.values(), key=len)[::-1]
        heads = list(dict.fromkeys(head for cells in fullest_first for head in cells))
        if heads:
            found.append(Details(column.title, heads, lines))
    return found


class Confusions(NamedTuple):
    """The commonest errors of the first row on one task: the true class, the class given, and how often."""

    title: str
    lines: list[tuple[str, str, int, str]]  # the last is that number as a share of the true class


def confusions(standings: Standings) -> list[Confusions]:
    """A table for each classification task on which the first row made an error."""
    found = []
    for column in standings.contested:
        row = standings.rankings[column].rows[0]
        details = row.cells[column].runs[0].result.details
        lines = [
            (
                pair["gold"],
                pair["predicted"],
                pair["texts"],
                wording.share(pair["texts"] / details["labels"][pair["gold"]]["gold"]),
            )
            for pair in details.get("confused", ())
        ]
        if lines:
            found.append(Confusions(f"{row.name} on {column.title}", lines))
    return found
