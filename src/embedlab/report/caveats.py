"""What a reader must know before trusting the tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from embedlab.report import leakage
from embedlab.report.wording import listed
from embedlab.results.grid import Grid, leaves
from embedlab.results.result import Result
from embedlab.results.spelling import spelt
from embedlab.results.standings import Standings
from embedlab.tasks.families import family_titled

_TINY = 5_000_000  # tokens
_MOST_WARNINGS = 6


def warnings(standings: Standings) -> list[str]:
    """All caveats on a report's rows, ranks and data."""
    grid = standings.grid
    return [
        *_unequal_conditions(grid),
        *_bad_vectors(grid),
        *_below_random(standings),
        *_missing_ranks(standings),
        *of_the_data(grid.results),
    ]


def of_the_data(results: Sequence[Result]) -> list[str]:
    """The caveats on the corpora and the data sets of these results."""
    notes = list(leakage.notes(results))
    described = filter(None, (result.provenance.get("corpus") for result in results))
    corpora = {(corpus["name"], corpus["size"]) for corpus in described}
    if any(result.model_labelled for result in results) or any(name == "sample" for name, _ in corpora):
        notes.append("The sample's tags and parses are model-labelled.")
    held_out = (result for result in results if result.settings.get("hold_out"))
    if any(not family_titled(result.family).describes_split for result in held_out):
        notes.append("Word benchmarks are scored without the part that is held out as dev data.")
    notes += dict.fromkeys(note for result in results for note in _of_the_texts(result))
    for name, size in sorted(corpora):
        if size < _TINY:
            notes.append(f"The corpus ({name}, {size:,} tokens) is tiny: a larger one may rank differently.")
    return notes


def of_the_seeds(grid: Grid) -> list[str]:
    """A note on whose variance the intervals and tests allow for, unless no seed could change a score."""
    cells = [
        cell
        for row in grid.rows
        for column, cell in row.cells.items()
        if cell.summary and not row.role and (family_titled(column.family).has_seed or not row.is_seedless)
    ]
    if not cells:
        return []
    repeated = [cell for cell in cells if len(cell.runs) > 1]
    if not repeated:
        return [
            "Each score is from one run, so the variance of training is not counted: seed=1,2,3 counts it."
        ]
    counts = {len(cell.runs) for cell in repeated}
    runs = f"{min(counts)} to {max(counts)}" if len(counts) > 1 else min(counts)
    if not any(cell.retrained for cell in repeated):
        return [
            f"A tagging score is a mean of {runs} taggers with other seeds, whose spread the intervals and "
            "tests count. Each embedding was trained once, so the variance of that is not counted."
        ]
    note = f"A score is a mean of {runs} runs with other seeds. Intervals and tests count their spread."
    if fixed := [row.name for row in grid.rows if row.is_seedless]:
        note += f" No seed changes the vectors of {listed(fixed)}."
    return [note]


def _bad_vectors(grid: Grid) -> Iterator[str]:
    notes = list(dict.fromkeys(note for result in grid.results for note in result.warnings))
    yield from notes[:_MOST_WARNINGS]
    if len(notes) > _MOST_WARNINGS:
        yield f"{len(notes) - _MOST_WARNINGS} more such warnings are in the jobs' result.json."


def _below_random(standings: Standings) -> Iterator[str]:
    """A note on the embeddings that are significantly below random vectors, and have no warning yet."""
    names = []
    for ranking in standings.rankings.values():
        random_rows = [row for row in ranking.rows if row.is_random]
        for row in ranking.rows:
            is_warned = any(run.result.warnings for run in row.runs)
            if row.is_candidate and not is_warned and any(ranking.above(other, row) for other in random_rows):
                names.append(row.name)
    if names:
        shown = listed(dict.fromkeys(names))
        yield f"Some score below random vectors ({shown}): they need more epochs, or more text."


def _missing_ranks(standings: Standings) -> Iterator[str]:
    if any(ranking.untested or ranking.lacks_evidence for ranking in standings.rankings.values()):
        yield (
            "Some pairs could not be tested: they share too few items, or a result has no evidence file "
            "beside it, which running its sweep again would write."
        )
    for column, ranking in standings.rankings.items():
        if not ranking.rows:
            yield f"{column.title}: too few items are covered or shared for any rank."
        elif ranking.unranked:
            unranked = listed(row.name for row in ranking.unranked)
            yield f"{column.title}: the scores of {unranked} are on other items, and get no rank."


def _of_the_texts(result: Result) -> Iterator[str]:
    corpus = result.provenance.get("corpus") or {}
    if corpus.get("reading", "").startswith("task"):
        name = corpus["name"].removeprefix("texts of ")
        yield f"With no corpus.path, the corpus is the training texts or documents of {name}."
    if "pooling" in result.details and "split" in result.details:
        yield f"{result.task} ({result.dataset}) is split into {result.details['split']}."


def _unequal_conditions(grid: Grid) -> Iterator[str]:
    made_of = [
        leaf for row in grid.rows if not row.is_random for vectors in row.vectors for leaf in leaves(vectors)
    ]
    models = [leaf for leaf in made_of if leaf.get("corpus")]
    unequal = [
        f"{name} ({', '.join(sorted(values, key=lambda value: (len(value), value)))})"
        for name, values in _conditions(grid, models).items()
        if len(values) > 1
    ]
    if unequal:
        yield f"The embeddings were not trained under equal conditions: they differ in {listed(unequal)}."

    files = [leaf.get("name", "") for leaf in made_of if not leaf.get("corpus")]
    teachers = [model["teacher"] for model in models if "teacher" in model]
    starts = [model["settings"]["init"] for model in models if model["settings"].get("init")]
    outside = dict.fromkeys([*files, *teachers, *starts])
    if len(outside) > 1 or (outside and len(teachers) < len(models)):  # one that all share is no inequality
        yield (
            f"The conditions are not equal: {listed(outside)} came from elsewhere, so a difference may be "
            "one of corpus or size, and not of method."
        )


def _conditions(grid: Grid, models: Sequence[Mapping[str, Any]]) -> dict[str, set[str]]:
    """For each condition of training, the values that it has among the models."""
    trained = [result for result in grid.results if "corpus" in result.inputs]
    conditions = {
        "effort": {result.effort for result in trained},
        "corpus": {f"{model['corpus']['size']:,} tokens" for model in models},
        "min_count": {spelt(model["corpus"]["min_count"]) for model in models},
        "lowercase": {spelt(model["corpus"]["lowercase"]) for model in models},
    }
    if all(len(values) == 1 for values in conditions.values()):  # corpora of one size may still be two texts
        conditions["corpus"] = {f"#{result.inputs['corpus'][:6]}" for result in trained}
    for key in "dim", "window":
        conditions[key] = {spelt(model["settings"][key]) for model in models if key in model["settings"]}
    return conditions
