"""The rows of a study's table: those that suit its tasks and its corpus, and those that the user adds."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from embedlab.config.options import Options
from embedlab.config.overrides import Override, quoted
from embedlab.errors import EmbedlabError, suggest
from embedlab.system import hub
from embedlab.system.files import expand
from embedlab.tasks.families import BILSTM, is_task_setting

if TYPE_CHECKING:
    from embedlab.results.grid import Row

MODELS = ["random", "cbow", "skipgram", "glove", "cslm", "deps"]
BEYOND_CLASSIC = ["structured", "joint"]
FOR_TEXTS = ["contrastive", "joint", "hybrid"]  # the others lose to a text task's baseline
DISTILLED = ["distilled", "mix-pca"]  # with a teacher
SETS = ["simple", "best"]
COMBINATIONS = ["concat", "pca", "autoencoder"]
_NEED_A_PARSE = ("deps", "best")

Routes = Mapping[str, tuple[Override, ...]]
"""For each choice of a group, the user's overrides of settings that this choice has."""


class Rows(NamedTuple):
    """The rows of the table that one sweep makes."""

    name: str  # for the sweep's subfolder
    overrides: list[Override]
    tasks: Sequence[str] | None = None  # those that score them, if not all of the study's
    trains: bool = False  # whether each is a model that no earlier row has trained


def of_the_paper(combinations: Routes, *, is_classic: bool, parsed: bool) -> list[Rows]:
    """The single models, and each set under each combination. Outside `classic` there are more of both."""
    models, sets = list(MODELS), list(SETS)
    if not is_classic:
        models += BEYOND_CLASSIC
    if not parsed:
        models = [name for name in models if name not in _NEED_A_PARSE]
        sets = [name for name in sets if name not in _NEED_A_PARSE]
        if not is_classic:
            sets.append("best_raw")
    combined = [
        Rows(name, [Override.of("embedding", *sets), Override.of("combination", name), *own])
        for name, own in combinations.items()
    ]
    return [Rows("single", [Override.of("embedding", *models)], trains=True), *combined]


def for_texts(of_concat: Sequence[Override]) -> list[Rows]:
    """The rows that are likely to win a text task."""
    *models, combined = FOR_TEXTS
    return [
        Rows("texts", [Override.of("embedding", *models)], trains=True),
        Rows("concat", [Override.of("embedding", combined), *of_concat]),
    ]


def with_lexical(rows: Sequence[Rows], tasks: Sequence[str]) -> list[Rows]:
    """The same rows together with the baseline of those text tasks."""
    return [Rows("lexical", [*some.overrides, Override.of("lexical", True)], tasks) for some in rows]


def added(options: Options, name: str) -> Rows:
    """The row for an item of `also`, which is a choice of `embedding` or else a file."""
    choices = [*options.names("embedding"), *options.combined]
    if name in choices:
        return Rows("also", [Override.of("embedding", name)], trains=name not in options.combined)
    if not (expand(name).exists() or hub.is_name(name)):
        raise EmbedlabError(f"also has {name!r}, which is no file or embedding: {suggest(name, choices)}")
    return Rows(
        "also", [Override.of("embedding", "custom"), Override.of("embedding.sources", [quoted(name)])]
    )


def with_strong_tagger(row: "Row", tasks: Sequence[str]) -> Rows:
    """A row that has been scored, for the strong tagger on those tasks."""
    return Rows("strong", [*overrides_of(row), Override.of("tagger.model", BILSTM)], tasks)


def overrides_of(row: "Row") -> list[Override]:
    """The overrides that made the row, without those that differ between its cells and its seeds."""
    if row.role:
        return [Override.of("embedding", row.first.embedding)]
    overrides = map(Override.parse, next(run.result.overrides for run in row.runs if run.result.overrides))
    return [one for one in overrides if not (is_task_setting(one.key) or one.key == "seed")]
