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
from embedlab.report import breakdowns, caveats, plots, tables, texts, verdict, wording
from embedlab.report.neighbours import neighbours
from embedlab.report.recommendation import headlines
from embedlab.report.swept import by_setting
from embedlab.report.terms import terms
from embedlab.results.grid import Grid
from embedlab.results.spelling import found_settings
from embedlab.results.standings import Standings
from embedlab.results.sweeps import SweepResults


def page(sweep: SweepResults, standings: Standings, words: Sequence[str] = ()) -> str:
    """`words` are those whose neighbours it shows."""
    grid, (first, command) = standings.grid, headlines(standings)
    return _render(
        "page.html",
        **_plots(standings),
        about=_about(grid),
        terms=terms(grid),
        headlines=first,
        export=command,
        findings=verdict.by_task(standings),
        warnings=caveats.warnings(standings),
        seeds=caveats.of_the_seeds(grid),
        failures={masked(cause): jobs for cause, jobs in sweep.failed_jobs().items()},
        tables=tables.tables(standings),
        of_texts=texts.tables(standings.grid),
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
    """The verdict and the tables, as part of a notebook's page."""
    findings = [*headlines(standings)[0], *verdict.by_task(standings)]
    notes = caveats.warnings(standings) + caveats.of_the_seeds(standings.grid)
    return _render("summary.html", findings=findings, tables=tables.tables(standings), notes=notes)


def figures(standings: Standings) -> dict[str, str]:
    """Each kind of plot that there is, as a page of its own."""
    drawn = _plots(standings)
    return {name: _render("figure.html", figure=name, **drawn) for name, content in drawn.items() if content}


def _plots(standings: Standings) -> dict[str, Any]:
    return {
        "intervals": [plots.intervals(column, standings.rankings[column]) for column in standings.contested],
        "heat_map": breakdowns.heat_map(standings),
        "quality_by_time": plots.quality_by_time(standings),
        "by_setting": by_setting(standings.grid),
        "training_curves": plots.training_curves(standings.grid),
        "tagger_curves": plots.tagger_curves(standings),
    }


def _recipes(grid: Grid) -> dict[str, str]:
    """Each seed has its own search."""
    return {
        row.name + f" at seed={run.result.seed}" * bool(row.vectors[1:]): shlex.join(found_settings(found))
        for row in grid.rows
        for run in row.runs
        if "search" in (found := run.result.provenance)
    }


def _about(grid: Grid) -> str:
    rows = [row for row in grid.rows if row.is_entrant]
    text = wording.counted(len(rows), "embedding")
    text += f" on {wording.counted(len(grid.columns), 'task')}" if grid.columns else ""
    corpora = [f"{name} ({size:,} tokens)" for name, size in _corpora(grid)]
    return f"{text}, trained on {wording.listed(corpora)}" if corpora else text


def _corpora(grid: Grid) -> list[tuple[str, int]]:
    corpora = (vectors.get("corpus") for row in grid.rows for vectors in row.vectors)
    return list(dict.fromkeys((corpus["name"], corpus["size"]) for corpus in corpora if corpus))


def _credits(grid: Grid) -> dict[str, str]:
    credits = {
        f"The corpus, {corpus['name']}": CORPUS_CREDITS.get(corpus["name"], "the user's")
        for row in grid.rows
        for vectors in row.vectors
        if (corpus := vectors.get("corpus")) and not corpus.get("reading", "").startswith("task")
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
        finalize=lambda value: visible(value) if type(value) is str else value,  # a macro's Markup is done
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(KEY=tables.KEY, MARKS=tables.MARKS, METRICS=wording.METRICS)
    return templates
