"""From a recipe to the text or the task data that it names."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab.corpus import build
from embedlab.corpus.passages import Passage, join_sentences, read_passages
from embedlab.datasets import catalogue, sample
from embedlab.datasets.splits import own_splits
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.recipes import CorpusRecipe, TaskRecipe
from embedlab.files import digest
from embedlab.formats.source import Source, find_files


class CorpusText:
    def __init__(self, recipe: CorpusRecipe, data_dir: Path) -> None:
        self.recipe = recipe
        self._is_sample = recipe.path is None and recipe.name == "sample"
        if recipe.path is not None:
            self.files = find_files(recipe.path)
        elif self._is_sample:
            self.files = sample.files(*sample.LABELS)
        elif recipe.name in catalogue.CORPORA:
            self.files = catalogue.locate(data_dir, catalogue.CORPORA[recipe.name])
        else:
            choices = suggest(recipe.name, ["sample", *catalogue.CORPORA])
            raise EmbedlabError(f"There is no corpus called {recipe.name!r}: {choices}")
        self.name = recipe.title

    def identity(self, memo: Path) -> dict[str, Any]:
        """What the store hashes: the content and the reading of it, but not where it lies."""
        settings = {key: value for key, value in vars(self.recipe).items() if key not in ("name", "path")}
        return {"version": build.VERSION, "sha256": [digest(file, memo) for file in self.files], **settings}

    def passages(self) -> Iterator[Passage]:
        if self._is_sample:
            return join_sentences(sample.corpus_sentences())
        sources = [Source(file, None, self.recipe.encoding, "corpus.encoding") for file in self.files]
        return read_passages(sources, self.recipe.format)


@dataclass(frozen=True)
class TaskData:
    name: str
    items: Any  # Splits, pairs or questions
    credit: str | None = None
    model_labelled: bool = False


def load_task_data(recipe: TaskRecipe, data_dir: Path) -> TaskData:
    if recipe.dataset is None:
        return TaskData(recipe.files[-1], own_splits(recipe.part.name, recipe.files, recipe.encoding))
    dataset = catalogue.find(recipe.dataset, recipe.part.name)
    return TaskData(dataset.name, dataset.load(data_dir), dataset.credit, dataset.model_labelled)
