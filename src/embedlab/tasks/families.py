"""The families of tasks, and what a report needs to know about each.

A result records the title of its task's family. Reports look the family up by that title, so they never
have to import a task, or know one by name.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

TAGGERS = WINDOW, BILSTM = "window", "bilstm"  # the paper's, which compares embeddings, and the strong one
BASELINES = TFIDF, BM25, CRF = "tfidf", "bm25", "crf"  # which tasks score in the place of an embedding


class Family(NamedTuple):
    title: str  # of its table in a report
    section: str = "task"  # of the config, where the settings of its tasks stand
    position: int = 3  # of its table; families of equal position keep the order of the jobs
    shared_title: str | None = None  # of a table that it shares with other families in the terminal
    has_seed: bool = False  # whether a seed changes the score of the same vectors
    describes_split: bool = False  # whether its results say by themselves what was held out as dev data


TAGGING = Family("Tagging", "tagger", position=0, has_seed=True)
ANALOGY = Family("Analogy", "analogy", position=1, shared_title="Word tasks")
SIMILARITY = Family("Similarity", position=2, shared_title="Word tasks")
TEXTS = Family("Texts", describes_split=True)

_BUILT_IN = {family.title: family for family in (TAGGING, ANALOGY, SIMILARITY, TEXTS)}
_TASK_SECTIONS = {family.section for family in _BUILT_IN.values()}


def family_titled(title: str) -> Family:
    """The built-in family with this title, or else a plain one, as a user's task may declare."""
    return _BUILT_IN.get(title, Family(title))


def is_task_setting(key: str) -> bool:
    """Whether a dotted key of the config is a setting of the task, and not of the embedding."""
    return key == "hold_out" or key.partition(".")[0] in _TASK_SECTIONS


def is_strong(settings: Mapping[str, Any]) -> bool:
    """Whether a result with these settings is of the strong tagger, whose score outweighs the paper's."""
    return settings.get("tagger.model") == BILSTM
