"""Choosing the rows that embeddings are compared with. The commands and the Python API both ask here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.references import TEACHER, Contender, LexicalBaseline, Reference, TeacherReference
from embedlab.experiment.scoring import TaskRecipe


class Baselines(NamedTuple):
    """The rows that embeddings are compared with on one task."""

    random: Recipe | None  # if some row was trained on the corpus, whose words the random vectors have
    references: list[Reference]  # the task's usual baseline, and then the teacher of a distilled row

    @property
    def rows(self) -> list[Contender]:
        return [self.random, *self.references] if self.random else [*self.references]


def baselines_for(rows: Sequence[Contender], task: TaskRecipe, random: Callable[[], Recipe]) -> Baselines:
    """The baselines to score on the task beside the `rows`. `random` makes the row of random vectors.

    The strong tagger is slow to train, and so has the CRF in the place of random vectors.
    """
    recipes = [row for row in rows if isinstance(row, Recipe)]
    seed = rows[0].seed
    references: list[Reference] = []
    if method := task.kind.usual_baseline(task.spec.settings):
        references.append(LexicalBaseline(method, seed, method))
    teachers = [teacher for recipe in recipes for teacher in recipe.source.teachers]
    if teachers and task.kind.scores_texts:
        references.append(TeacherReference(TEACHER, seed, TEACHER, teachers[0]))
    is_trained = any(recipe.source.corpora or recipe.trained_on for recipe in recipes)
    return Baselines(random() if is_trained and not task.is_strong else None, references)
