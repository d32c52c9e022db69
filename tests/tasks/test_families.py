"""What reports know of a task, by the title of its family."""

import pytest

from embedlab.tasks import families
from embedlab.tasks.analogy import Analogy
from embedlab.tasks.similarity import Similarity
from embedlab.tasks.tagging.task import SpanTagging
from embedlab.tasks.text.retrieval import Retrieval
from tests.made_up import scored, standings, tagged


@pytest.mark.parametrize("task", [SpanTagging, Analogy, Similarity, Retrieval])
def test_a_built_in_task_has_its_settings_where_its_family_says(task):
    assert families.family_titled(task.family).section == task.section
    assert families.is_task_setting(f"{task.section}.x") and not families.is_task_setting("models.glove.lr")


def test_tables_come_in_the_papers_order_and_then_in_that_of_the_jobs():
    titles = ["Mine", "Similarity", "Texts", "Tagging", "Mine", "Analogy"]
    runs = [scored("a", tagged(1, 1), f"task{at}", family=title) for at, title in enumerate(titles)]
    found = [column.family for column in standings(*runs).grid.columns]
    assert found == ["Tagging", "Analogy", "Similarity", "Mine", "Mine", "Texts"]
