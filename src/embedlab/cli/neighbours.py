"""`embedlab neighbours`: the nearest words, under one embedding or several side by side."""

import sys
import unicodedata
from collections.abc import Sequence
from itertools import product, zip_longest

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from embedlab.cli.launch import CommandLine
from embedlab.config import overrides as typed
from embedlab.config.compose import resolve
from embedlab.config.job import Job
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.inference.errors import visible
from embedlab.results.grid import Grid
from embedlab.results.runs import Run

_SIDE_BY_SIDE = 4
_UNSEEN = "*: the word is not in that vocabulary, and its vector is made from its spelling."


def run(arguments: Sequence[str]) -> None:
    """It takes key=a,b without -m, and like a Workbench it writes no job folder."""
    line = CommandLine("neighbours", arguments)
    if line.flags.shell_completion:
        return line.show(line.overrides)
    overrides = typed.prepare(line.overrides, sweep=True)
    if line.only_shows:
        return line.show(typed.first_job(overrides))
    with (composer := line.composer(overrides)).active():
        each = (
            [f"{o.partition('=')[0]}={v}" for v in typed.values([o]).popitem()[1]] if "=" in o else [o]
            for o in overrides
        )
        configs = [composer.compose(list(chosen)) for chosen in product(*each)]
        if not resolve(configs[0])["words"]:
            raise EmbedlabError("Give the words, as in 'words=[bank,cold]'.")
        jobs = [Job(config, line.options) for config in configs]
        embeddings = _embeddings(jobs)
    console = Console(
        file=getattr(sys.stdout, "unescaped", sys.stdout), highlight=False, markup=False, emoji=False
    )
    names, marked = list(embeddings), False
    for word, first in product(jobs[0]["words"], range(0, len(names), _SIDE_BY_SIDE)):
        table, columns = (
            Table(
                title=Text(visible(word), "bold"), title_justify="left", box=box.SIMPLE_HEAD, show_edge=False
            ),
            [],
        )
        for name in names[first : first + _SIDE_BY_SIDE]:
            cells, is_unseen = _column(embeddings[name], word, jobs[0]["count"])
            table.add_column(Text(visible(name) + " *" * is_unseen), overflow="fold")
            columns.append(cells)
            marked |= is_unseen
        for row in zip_longest(*columns, fillvalue=""):
            table.add_row(*(Text(visible(cell)) for cell in row))
        console.print(table, "")
    print(f"{_UNSEEN}\n" * marked, end="")


def _embeddings(jobs: Sequence[Job]) -> dict[str, Embedding]:
    """Under the names that a report would give them."""
    found: dict[Run, Embedding] = {}
    recipes = [job.embedding() for job in jobs]
    for job, recipe in zip(jobs, recipes, strict=True):
        if job["export"]:
            raise EmbedlabError("`neighbours` writes no file: use `embedlab export`.")
        job.check(recipe.source.corpora[:1])
    for job, recipe in zip(jobs, recipes, strict=True):
        entry = (recipe := recipe.settled(job.workspace)).source.entry(job.workspace)
        found[recipe.unscored(job.workspace, None, entry)] = job.unknown.for_export(job.workspace, entry)
    return {
        row.name + f" seed={run.result.seed}" * bool(row.vectors[1:]): found[run]
        for row in Grid.of(list(found)).rows
        for run in row.runs
    }


def _column(embedding: Embedding, word: str, count: int) -> tuple[list[str], bool]:
    """Its cells, and whether the word's vector is made from its spelling."""
    is_known, vector = embedding.find([unicodedata.normalize("NFC", word)])[0] >= 0, embedding.vector(word)
    if not (is_known or vector.any()):
        return ["(not in the vocabulary)"], False
    nearest = embedding.nearest(word if is_known else vector, count)
    return [f"{cosine:5.2f} {near}" for near, cosine in nearest], not is_known
