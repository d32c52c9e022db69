"""What a task is, where its data comes from, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from embedlab.component import Component
from embedlab.datasets import catalogue
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.benchmarks import read_pairs
from embedlab.formats.paths import find_one
from embedlab.formats.private import looks_private
from embedlab.formats.source import InputFile
from embedlab.inference.predictor import Predictor
from embedlab.settings import COLUMN, Rule, or_null
from embedlab.system.runtime import Runtime
from embedlab.tasks.intervals import Interval, estimate
from embedlab.tasks.outcomes import Outcomes


@dataclass(frozen=True)
class Origin:
    """Where a task's data comes from: the catalogue's `dataset`, or else the user's `files`."""

    task: str  # its name
    dataset: str | None = None
    files: Mapping[str, str | None] = field(default_factory=dict)  # a setting's key -> its path
    encoding: str = "utf-8"
    layout: Mapping[str, Any] = field(default_factory=dict)  # the settings that say how to read them
    data_dir: Path = Path("data")
    spares_corpus: bool = False  # whether data without a training part is to set one aside, as the corpus

    @property
    def title(self) -> str:
        """The name of the data in a result: the data set, or else the last file, or else the first."""
        paths = list(self.files.values()) or [self.task]
        return self.dataset or str(paths[-1] or paths[0])

    def source(self, key: str = "path") -> InputFile:
        """The one file that the setting `key` names."""
        return find_one(self.files[key] or "", self.encoding, "task.encoding")


@dataclass(frozen=True)
class TaskData:
    """A task's items, with what a result says about them."""

    items: Any  # plain values, whose content the store hashes
    credit: str | None = None
    model_labelled: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)  # for the result


@dataclass(frozen=True)
class Score:
    """What a task gives. `score` is in points, at most 100; if it is None, `details["reason"]` says why."""

    metric: str
    score: float | None
    ci95: tuple[float, float] | None
    coverage: float
    details: dict[str, Any]
    outcomes: Outcomes | None = None  # without them, the score cannot be tested against another
    files: dict[str, str] = field(default_factory=dict)  # name -> text, for the job's folder
    kept: dict[str, bytes] = field(default_factory=dict)  # files that only the store gets


class Proxy(NamedTuple):
    """A cheaper form of a task, which ranks embeddings much as the task does."""

    settings: Mapping[str, Any]
    speedup: float  # roughly
    prepare: Callable[[Embedding], Embedding] = lambda embedding: embedding


class Task(Component, ABC):
    """A way to score an embedding. It is given its items, if it has any, and its settings from conf/task."""

    section: ClassVar[str] = "task"  # of the config, where its settings stand
    family: ClassVar[str] = "Other tasks"  # the title of its table in a report: see families.py
    kinds: ClassVar[tuple[str, ...]] = ()  # of data set in the catalogue; with none, it may need no data
    file_keys: ClassVar[tuple[str, ...]] = ("path",)  # the settings that name the user's files
    # Each set of `file_keys` that is enough to run it. By default, the first key alone is.
    needed_files: ClassVar[Sequence[tuple[str, ...]]] = ()
    usual_dataset: ClassVar[str | None] = None  # where neither the user nor the preset names one
    layout_rules: ClassVar[Mapping[str, Rule]] = {"rating_column": or_null(COLUMN)}
    outputs: ClassVar[tuple[str, ...]] = ()  # the names of its score's `files`
    holds_out: ClassVar[bool] = False  # whether its dev view is taken out of its test items
    chooses_on_dev: ClassVar[bool] = False  # whether it then does so by default, to choose settings there
    scores_unseen_texts: ClassVar[bool] = False  # whether its dev and test texts are kept out of a corpus
    baselines: ClassVar[tuple[str, ...]] = ()  # the methods without vectors that it can score
    scores_texts: ClassVar[bool] = False  # whether it takes `pooling` and `lexical`, and can score a teacher
    predicts: ClassVar[type[Predictor] | None] = None  # the class of what it fits, if that can be saved

    @abstractmethod
    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        """The embedding's score on the test items."""

    def predictor(self, subject: Any, details: Mapping[str, Any], kept: Path | None) -> Predictor:
        """What `evaluate` fitted on the subject, from its `details` and the folder of its `kept` files.

        It is as it was before it was rounded to the precision of its file.
        """
        raise EmbedlabError(f"{type(self).__name__} fits nothing that can be saved.")

    @classmethod
    def check_scorable(cls, items: Any) -> None:
        """Refuse items that can serve as a corpus, but that nothing can be scored on."""

    @classmethod
    def dataset(cls, origin: Origin) -> catalogue.Dataset | None:
        """The catalogue's data set that the origin names, or None for the user's files."""
        return catalogue.find(origin.dataset, origin.task, cls.kinds) if origin.dataset else None

    @classmethod
    def load(cls, origin: Origin) -> TaskData:
        """The data, from the catalogue or from the user's files."""
        if dataset := cls.dataset(origin):
            return TaskData(dataset.load(origin.data_dir), dataset.credit, dataset.model_labelled)
        return TaskData(cls.read(origin))

    @classmethod
    def read(cls, origin: Origin) -> Any:
        """The items in the user's files. By default, word pairs."""
        return read_pairs(origin.source(), **origin.layout) if origin.files else None

    @classmethod
    def dev_view(cls, items: Any) -> Any:
        """Items that a search may be scored on, with no test item among them. None if there are none."""
        return None

    @classmethod
    def corpus(cls, items: Any) -> list[str] | list[list[str]]:
        """Raw texts, or sentences as lists of words, to train on, for a task whose file says `is_corpus`."""
        raise EmbedlabError(f"{cls.__name__} has no texts to train on: give corpus.path.")

    @classmethod
    def held_out_texts(cls, items: Any) -> tuple[list[str], list[str]]:
        """The texts of dev and of test, for a task that `scores_unseen_texts`."""
        return [], []

    @classmethod
    def test_view(cls, data: TaskData, title: str) -> TaskData:
        """The data without its dev view, for a task that `holds_out`. `title` names it in errors."""
        return data

    def dev_score(self, embedding: Embedding, runtime: Runtime) -> float | None:
        """The score on dev data, for a task that has no dev view or can score it faster than `evaluate`."""
        raise EmbedlabError(f"{type(self).__name__} has no dev_score.")

    @classmethod
    def standard_settings(cls, items: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Values for the settings that are left to `effort`, given the classic `settings`."""
        return {}

    @classmethod
    def settings_for_use(cls, settings: Mapping[str, Any], *, is_kept: bool) -> dict[str, Any]:
        """Values for the settings that depend on whether its predictor is to be kept, or only scored."""
        return {}

    @classmethod
    def usual_baseline(cls, settings: Mapping[str, Any]) -> str | None:
        """The baseline that embeddings are compared with under these settings, if there is one."""
        return cls.baselines[0] if cls.baselines else None

    @classmethod
    def proxy(cls, origin: Origin, items: Any, settings: Mapping[str, Any]) -> Proxy | None:
        """A cheaper form of the task for a search to go by, if there is one."""
        return None

    @classmethod
    def groups(cls, items: Any) -> Sequence[Hashable] | None:
        """A value for each test item, which repeats share. Intervals and tests count such a group once."""
        return None

    @classmethod
    def interval(cls, outcomes: Outcomes) -> Interval | None:
        """The 95% interval of the score that these outcomes give."""
        return estimate(outcomes).interval

    @classmethod
    def key_items(cls, items: Any, settings: Mapping[str, Any], is_baseline: bool) -> dict[str, Any]:
        """Further items for a score's key in the store, such as the version of a baseline that it uses."""
        return {}

    @classmethod
    def remarks(cls, items: Any, outcomes: Outcomes | None) -> dict[str, Any]:
        """Details for the result that are worked out each time, so that a score of any release gets them."""
        return {}


def side_by_side(embedding: Embedding, words: Sequence[str]) -> str:
    """A clause that shows a few of the embedding's words, and a few of the `words` that it lacks.

    It ends the reason for a missing score, whose cause is often a prefix, a suffix or another language.
    """
    missing = (word for word, row in zip(words, embedding.rows(words, fold=True), strict=True) if row < 0)
    unknown = _examples(dict.fromkeys(missing))
    return f"; it has words like {_examples(embedding.words)}, and lacks {unknown}" if unknown else ""


def _examples(words: Iterable[str]) -> str:
    return ", ".join(repr(word[:40]) for word in islice(filterfalse(looks_private, words), 3))
