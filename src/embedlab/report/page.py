"""report.html: one file, with no script and no request."""

import shlex
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from embedlab.datasets.catalogue import CORPUS_CREDITS
from embedlab.formats.private import masked
from embedlab.inference.errors import visible
from embedlab.report import answer, breakdowns, caveats, plots, tables, terms, texts, verdict, wording
from embedlab.report.neighbours import neighbours
from embedlab.report.overview import overview
from embedlab.report.recommendation import all_findings, headlines, recommend
from embedlab.report.swept import by_setting
from embedlab.results.grid import Grid
from embedlab.results.spelling import found_settings
from embedlab.results.standings import Standings
from embedlab.results.sweeps import SweepResults


def page(sweep: SweepResults, standings: Standings, words: Sequence[str] = ()) -> str:
    """The HTML of report.html. `words` are those whose neighbours it shows."""
    grid = standings.grid
    recommendation = recommend(standings)
    best = recommendation.row if recommendation else None
    return _render(
        "page.html",
        **_plots(standings),
        about=_about(grid),
        settings=terms.settings(grid),
        headlines=headlines(standings),
        recommendation=recommendation if best else None,
        meaning=terms.meaning(best) if best else "",
        figures=[*answer.scores(standings, best), *answer.costs(best)] if best else [],
        findings=verdict.by_task(standings),
        warnings=caveats.warnings(standings),
        seeds=caveats.of_the_seeds(grid),
        failures={masked(cause): jobs for cause, jobs in sweep.failed_jobs().items()},
        tables=tables.tables(standings),
        of_texts=texts.tables(grid),
        confusions=texts.confusions(standings),
        by_label=breakdowns.by_label(standings),
        by_words=breakdowns.by_words(standings),
        by_section=breakdowns.by_section(standings),
        neighbours=neighbours(grid, words),
        credits=_credits(grid),
        recipes=_recipes(grid),
        commands=sweep.commands,
        version=version("embedlab"),
    )


def summary(standings: Standings) -> str:
    """The HTML of the verdict and the tables, as part of a notebook's page."""
    findings = all_findings(standings)
    notes = caveats.warnings(standings) + caveats.of_the_seeds(standings.grid)
    return _render("summary.html", findings=findings, tables=tables.tables(standings), notes=notes)


def figures(standings: Standings) -> dict[str, str]:
    """An HTML page for each kind of plot that the results give, by the plot's name."""
    drawn = _plots(standings)
    return {name: _render("figure.html", figure=name, **drawn) for name, content in drawn.items() if content}


def _plots(standings: Standings) -> dict[str, Any]:
    return {
        "intervals": [plots.intervals(column, standings.rankings[column]) for column in standings.contested],
        "heat_map": overview(standings),
        "quality_by_time": plots.quality_by_time(standings),
        "by_setting": by_setting(standings.grid),
        "training_curves": plots.training_curves(standings.grid),
        "tagger_curves": plots.tagger_curves(standings),
    }


def _recipes(grid: Grid) -> dict[str, str]:
    """For each search, the settings that give its vectors without it. Each seed has its own search."""
    recipes = {}
    for row in grid.rows:
        for run in row.runs:
            if "search" in run.result.provenance:
                name = f"{row.name} at seed={run.result.seed}" if len(row.vectors) > 1 else row.name
                found = found_settings(run.result.provenance)
                recipes[name] = shlex.join(f"{key}={value}" for key, value in found.items())
    return recipes


def _about(grid: Grid) -> str:
    """The page's subtitle: how many embeddings and tasks it has, and on what they were trained."""
    text = wording.counted(sum(row.is_candidate for row in grid.rows), "embedding")
    if grid.columns:
        text += f" on {wording.counted(len(grid.columns), 'task')}"
    if corpora := dict.fromkeys(f"{corpus['name']} ({corpus['size']:,} tokens)" for corpus in _corpora(grid)):
        text += f", trained on {wording.listed(corpora)}"
    return text


def _corpora(grid: Grid) -> list[dict[str, Any]]:
    return [vectors["corpus"] for row in grid.rows for vectors in row.vectors if vectors.get("corpus")]


def _credits(grid: Grid) -> dict[str, str]:
    """Whose each corpus and data set is. A corpus of a task's own texts is credited with that task."""
    credits = {
        f"The corpus, {corpus['name']}": CORPUS_CREDITS.get(corpus["name"], "the user's")
        for corpus in _corpora(grid)
        if not corpus.get("reading", "").startswith("task")
    }
    for row in grid.rows:
        for column, cell in row.cells.items():
            for run in cell.runs:
                credits[column._replace(variant="").title] = run.result.credit or "the user's"
    return credits


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("embedlab.report"),
        autoescape=True,
        finalize=lambda value: visible(value) if type(value) is str else value,  # Markup is escaped already
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(KEY=tables.KEY, MARKS=tables.MARKS, metric=wording.metric)
    return templates
