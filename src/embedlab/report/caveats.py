"""What a reader must know before trusting the tables."""

from collections.abc import Iterator, Sequence

from embedlab.effort import CLASSIC
from embedlab.report import leakage
from embedlab.report.wording import listed
from embedlab.results.grid import Grid, leaves
from embedlab.results.result import Result
from embedlab.results.spelling import spelt
from embedlab.results.standings import Standings

_TINY = 5_000_000  # tokens
_MOST_WARNINGS = 6


def warnings(standings: Standings) -> list[str]:
    grid = standings.grid
    notes = list(_unequal_conditions(grid))
    bad = list(dict.fromkeys(note for row in grid.rows for run in row.runs for note in run.result.warnings))
    notes += bad[:_MOST_WARNINGS]
    if more := len(bad[_MOST_WARNINGS:]):
        notes.append(f"{more} more such warnings are in the jobs' result.json.")
    below = (
        row.name
        for ranking in standings.rankings.values()
        for row in ranking.rows
        if not (row.role or any(run.result.warnings for run in row.runs))
        and any(
            baseline.is_random and not row.is_random and ranking.above(baseline, row)
            for baseline in ranking.rows
        )
    )
    if names := list(dict.fromkeys(below)):
        notes.append(
            f"Some score below random vectors ({listed(names)}): they need more epochs, or more text."
        )
    if any(ranking.untested or ranking.lacks_evidence for ranking in standings.rankings.values()):
        notes.append(
            "Some pairs could not be tested: they share too few items, or a result has no evidence file "
            "beside it, which running its sweep again would write."
        )
    for column, ranking in standings.rankings.items():
        if ranking.unranked:
            unranked = listed(row.name for row in ranking.unranked)
            notes.append(
                f"{column.title}: the scores of {unranked} are on other items, and get no rank."
                if ranking.rows
                else f"{column.title}: too few items are covered or shared for any rank."
            )
    return notes + of_the_data([run.result for row in grid.rows for run in row.runs])


def of_the_data(results: Sequence[Result]) -> list[str]:
    notes = list(leakage.notes(results))
    corpora = {(c["name"], c["size"]) for result in results if (c := result.provenance.get("corpus"))}
    if any(result.model_labelled for result in results) or any(name == "sample" for name, _ in corpora):
        notes.append("The sample's tags and parses are model-labelled.")
    if any(result.settings.get("hold_out") and result.family != "Texts" for result in results):
        notes.append("Word benchmarks are scored without the part that is held out as dev data.")
    notes += dict.fromkeys(note for result in results for note in _of_the_texts(result))
    for name, size in sorted(corpora):
        if size < _TINY:
            notes.append(f"The corpus ({name}, {size:,} tokens) is tiny: a larger one may rank differently.")
    return notes


def _of_the_texts(result: Result) -> Iterator[str]:
    about, details = f"{result.task} ({result.dataset})", result.details
    corpus = result.provenance.get("corpus") or {}
    if corpus.get("reading", "").startswith("task"):
        name = corpus["name"].removeprefix("texts of ")
        yield f"With no corpus.path, the corpus is the training texts or documents of {name}."
    if "pooling" in details and "split" in details:
        yield f"{about} is split into {details['split']}."


def of_the_seeds(grid: Grid) -> list[str]:
    """Whose variance the intervals and tests allow for."""
    cells = [
        cell
        for row in grid.rows
        for column, cell in row.cells.items()
        if cell.summary and not row.role and (column.family == "Tagging" or not row.is_seedless)
    ]
    if not (repeated := [cell for cell in cells if len(cell.runs) > 1]):
        advice = (
            "Each score is from one run, so the variance of training is not counted: seed=1,2,3 counts it."
        )
        return [advice] * bool(cells)
    counts = sorted({len(cell.runs) for cell in repeated})
    runs = f"{counts[0]} to {counts[-1]}" if counts[1:] else counts[0]
    if not any(cell.retrained for cell in repeated):
        return [
            f"A tagging score is a mean of {runs} taggers with other seeds, whose spread the intervals and "
            "tests count. Each embedding was trained once, so the variance of that is not counted."
        ]
    note = f"A score is a mean of {runs} runs with other seeds. Intervals and tests count their spread."
    fixed = [row.name for row in grid.rows if row.is_seedless]
    return [f"{note} No seed changes the vectors of {listed(fixed)}." if fixed else note]


def _unequal_conditions(grid: Grid) -> Iterator[str]:
    made_of = [
        leaf for row in grid.rows if not row.is_random for vectors in row.vectors for leaf in leaves(vectors)
    ]
    models = [leaf for leaf in made_of if leaf.get("corpus")]
    runs = [run for row in grid.rows for run in row.runs if "corpus" in run.result.inputs]
    values = {
        "effort": {run.result.settings.get("effort", CLASSIC) for run in runs},
        "corpus": {f"{leaf['corpus']['size']:,} tokens" for leaf in models},
        **{key: {spelt(leaf["corpus"][key]) for leaf in models} for key in ("min_count", "lowercase")},
        **{
            key: {spelt(leaf["settings"][key]) for leaf in models if key in leaf["settings"]}
            for key in ("dim", "window")
        },
    }
    if all(len(values[key]) == 1 for key in ("effort", "corpus", "min_count", "lowercase")):
        # Of one size, yet not one text.
        values["corpus"] = {f"#{run.result.inputs['corpus'][:6]}" for run in runs}
    unequal = [
        f"{key} ({', '.join(sorted(seen, key=lambda v: (len(v), v)))})"
        for key, seen in values.items()
        if len(seen) > 1
    ]
    if unequal:
        yield f"The embeddings were not trained under equal conditions: they differ in {listed(unequal)}."
    files = dict.fromkeys(leaf.get("name", "") for leaf in made_of if not leaf.get("corpus"))
    files |= dict.fromkeys(leaf["teacher"] for leaf in models if "teacher" in leaf)
    files |= dict.fromkeys(filter(None, (leaf["settings"].get("init") for leaf in models)))
    if files and (len(files) > 1 or any("teacher" not in leaf for leaf in models)):
        yield (
            f"The conditions are not equal: {listed(files)} came from elsewhere, so a difference may be "
            "one of corpus or size, and not of method."
        )
