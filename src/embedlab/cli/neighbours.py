"""`embedlab neighbours`: the nearest words, under one embedding or several side by side."""

import sys
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import product, zip_longest

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from embedlab.cli.command_line import CommandLine
from embedlab.config.job import Job
from embedlab.config.overrides import first_job, prepare
from embedlab.config.schema import Settings
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import naming_the_setting
from embedlab.inference.errors import visible
from embedlab.results.grid import Grid
from embedlab.results.runs import Run

_SIDE_BY_SIDE = 4  # embeddings in one table
_UNSEEN = "*: the word is not in that vocabulary, and its vector is made from its spelling."


def run(arguments: Sequence[str]) -> None:
    """Print the tables. The command takes key=a,b without -m, and like a Workbench writes no job folder."""
    line = CommandLine("neighbours", arguments)
    if line.flags.shell_completion:
        return line.complete()
    overrides = prepare(line.overrides, sweep=True)
    if line.only_shows:
        return line.show(first_job(overrides))
    composer = line.composer(overrides)
    with composer.active():
        each = product(*(override.for_each_job() for override in overrides))
        jobs = [Job(Settings.of(composer.compose(chosen), line.options)) for chosen in each]
        settings = jobs[0].settings
        if not settings.words:
            raise EmbedlabError("Give the words, as in 'words=[bank,cold]'.")
        with naming_the_setting([pattern for job in jobs for pattern in job.settings.inputs]):
            embeddings = _embeddings(jobs)
    _print_tables(embeddings, settings.words, settings.count)


def _embeddings(jobs: Sequence[Job]) -> dict[str, Embedding]:
    """The jobs' embeddings, under the names that a report would give them."""
    recipes = [job.embedding() for job in jobs]
    for job, recipe in zip(jobs, recipes, strict=True):
        if job.export:
            raise EmbedlabError("`neighbours` writes no file: use `embedlab export`.")
        job.check(recipe.source)
    by_run: dict[Run, Embedding] = {}
    for job, recipe in zip(jobs, recipes, strict=True):
        settled = recipe.settled(job.workspace)
        entry = settled.source.entry(job.workspace)
        by_run[settled.unscored(job.workspace, None, entry)] = job.unknown.for_export(job.workspace, entry)
    by_name = {}
    for row in Grid.of(list(by_run)).rows:
        for one in row.runs:
            name = f"{row.name} seed={one.result.seed}" if len(row.vectors) > 1 else row.name
            by_name[name] = by_run[one]
    return by_name


def _print_tables(embeddings: Mapping[str, Embedding], words: Sequence[str], count: int) -> None:
    """Print a table for each word, with a column for each embedding."""
    console = Console(
        file=getattr(sys.stdout, "unescaped", sys.stdout), highlight=False, markup=False, emoji=False
    )
    names = list(embeddings)
    any_unseen = False
    for word, first in product(words, range(0, len(names), _SIDE_BY_SIDE)):
        title = Text(visible(word), "bold")
        table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False)
        columns = []
        for name in names[first : first + _SIDE_BY_SIDE]:
            cells, is_unseen = _column(embeddings[name], word, count)
            table.add_column(Text(visible(f"{name} *" if is_unseen else name)), overflow="fold")
            columns.append(cells)
            any_unseen |= is_unseen
        for row in zip_longest(*columns, fillvalue=""):
            table.add_row(*(Text(visible(cell)) for cell in row))
        console.print(table, "")
    if any_unseen:
        print(_UNSEEN)


def _column(embedding: Embedding, word: str, count: int) -> tuple[list[str], bool]:
    """The cells that show a word's neighbours, and whether the word's vector is made from its spelling."""
    is_known = embedding.find([unicodedata.normalize("NFC", word)])[0] >= 0
    vector = embedding.vector(word)
    if not (is_known or vector.any()):
        return ["(not in the vocabulary)"], False
    nearest = embedding.nearest(word if is_known else vector, count)
    return [f"{cosine:5.2f} {near}" for near, cosine in nearest], not is_known
