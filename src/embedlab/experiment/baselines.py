"""Choosing the rows that embeddings are compared with. The commands and the Python API both ask here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.references import TEACHER, Contender, LexicalBaseline, Reference, TeacherReference
from embedlab.experiment.scoring import TaskRecipe


class Baselines(NamedTuple):
    """The rows that embeddings are compared with on one task."""

    random: Recipe | None  # if some row was trained on the corpus, whose words the random vectors have
    references: list[Reference]  # the task's first baseline, and then the teacher of a distilled row

    @property
    def rows(self) -> list[Contender]:
        return [self.random, *self.references] if self.random else [*self.references]


def baselines_for(rows: Sequence[Contender], task: TaskRecipe, random: Callable[[], Recipe]) -> Baselines:
    """The baselines to score on the task beside the `rows`. `random` makes the row of random vectors."""
    recipes = [row for row in rows if isinstance(row, Recipe)]
    is_trained = any(recipe.source.corpora or recipe.trained_on for recipe in recipes)
    references: list[Reference] = []
    if task.kind.baselines:
        seed = rows[0].seed
        method = task.kind.baselines[0]
        references.append(LexicalBaseline(method, seed, method))
        teachers = [teacher for recipe in recipes for teacher in recipe.source.teachers]
        if teachers:
            references.append(TeacherReference(TEACHER, seed, TEACHER, teachers[0]))
    return Baselines(random() if is_trained else None, references)
