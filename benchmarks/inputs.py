"""The same text, pairs and settings, in the form that each tool reads."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from embedlab import Workbench
from embedlab.component import ComponentSpec
from embedlab.config.compose import Composer, resolve
from embedlab.config.options import Options
from embedlab.config.specs import spec_of, with_grid, without_init
from embedlab.corpus.dependencies import Contexts
from embedlab.corpus.passages import read_passages
from embedlab.corpus.tokens import Corpus
from embedlab.datasets import catalogue
from embedlab.errors import EmbedlabError
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.workspace import Workspace
from embedlab.formats.paths import find_files, find_sources
from embedlab.store.entries import Entry, Store
from embedlab.system.digests import digest
from embedlab.system.runtime import Runtime
from embedlab.tasks.analogy import Analogy
from embedlab.tasks.base import Task
from embedlab.tasks.similarity import Similarity

WINDOW, NEGATIVES, SUBSAMPLE, X_MAX = 5, 5, 1e-4, 10
EPOCHS = {"skipgram": 5, "cbow": 5, "glove": 15, "deps": 3, "joint": 1, "structured": 1, "cslm": 1}
RATES = {"skipgram": 0.025, "cbow": 0.05, "glove": 0.05, "deps": 0.025, "joint": 0.025}


def configured(section: str, *overrides: str) -> ComponentSpec:
    """The `model` or the `tagger` that a command would have, under effort=classic."""
    command = "train" if section == "model" else "tag"
    values = resolve(Composer(command, Options()).compose([*overrides, "effort=classic"]))
    if section == "model":
        node = values["model"]
    else:
        node = {key: values["task"][key] for key in ("name", "_target_", "settings")}
    return without_init(with_grid(spec_of(node, section), f"{section}.")[0], "")[0]


@dataclass(frozen=True)
class Setup:
    """The command's options, which its --help explains, and what follows from them."""

    corpus: Path
    raw: Path
    folder: Path  # for scratch files
    keep: Path
    data_dir: Path
    dim: int
    min_count: int
    threads: int
    epochs: int | None
    repeats: int
    seeds: int
    teacher: str
    quality: list[str]
    tags: str
    rows: int
    trials: int
    glove: Path | None
    word2vecf: Path | None
    release: str
    only: list[str] | None

    def bench(self, corpus: Any, **settings: Any) -> Workbench:
        """A Workbench with the settings of data=open, whose store is kept."""
        places: dict[str, Any] = {"store": self.keep / "store", "data_dir": self.data_dir}
        return Workbench(corpus, data="open", dim=self.dim, threads=self.threads, **places, **settings)

    def chosen(self, datasets: Iterable[str]) -> list[str]:
        """Those of a job's data sets that it is to run on."""
        return [name for name in datasets if not self.only or name in self.only]

    @property
    def kept(self) -> Store:
        return Store(self.keep)

    @property
    def runtime(self) -> Runtime:
        return Runtime(self.threads, repeatable=False, scratch=self.folder)

    def epochs_of(self, model: str) -> int:
        return self.epochs or EPOCHS[model]

    def overrides(self, model: str, seed: int) -> list[str]:
        """The arguments for `embedlab train`, with the settings that the peers are given too."""
        settings = {
            "data": "open",
            "effort": "classic",
            "model": model,
            "seed": seed,
            "threads": self.threads,
            "dim": self.dim,
            "min_count": self.min_count,
            "window": WINDOW,
            "repeatable": "false",  # the peers' threads are lock-free too
            "model.epochs": self.epochs_of(model),
        }
        if model in RATES:
            settings["model.lr"] = RATES[model]
        if model == "glove":
            settings["model.x_max"] = X_MAX
        if model in ("skipgram", "cbow", "deps"):
            settings["model.negatives"] = NEGATIVES
        if model in ("skipgram", "cbow"):
            settings["model.subsample"] = SUBSAMPLE
        return [f"{key}={value}" for key, value in settings.items()]

    def model(self, name: str, corpus: Corpus, seed: int) -> Any:
        """An untrained model with the settings of `overrides`, for a job that works in this process."""
        spec = configured("model", *self.overrides(name, seed))
        shared = {"dim": self.dim, "window": WINDOW, "seed": seed}
        return spec.updated({key: shared[key] for key in spec.load().shared}).build(corpus)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        def task(name: str) -> Task:
            if name in ("google", "msr"):
                return Analogy(catalogue.find(name, "analogy").load(self.data_dir), candidates=30_000)
            return Similarity(catalogue.find(name, "similarity").load(self.data_dir))

        return {name: task(name) for name in self.quality}

    @cached_property
    def recipe(self) -> CorpusRecipe:
        return CorpusRecipe("benchmark", str(self.corpus), self.min_count)

    @cached_property
    def corpus_entry(self) -> Entry:
        return self.recipe.entry(Workspace(self.kept, self.folder))

    @cached_property
    def text_entry(self) -> Entry:
        return replace(self.recipe, path=str(self.text)).entry(Workspace(self.kept, self.folder))

    @cached_property
    def text(self) -> Path:
        """A file of the corpus, with a lower-cased, tokenised sentence a line."""

        def write(file: TextIO) -> None:
            for passage in read_passages(self.recipe.readings()[0]):
                spaced = [f"{word} " if word else "\n" for word in passage.words]
                file.write("".join(map(spaced.__getitem__, passage.order.tolist())).lower())

        return self.kept_file("text.txt", {"corpus": self.corpus_digest}, write)

    @cached_property
    def raw_text(self) -> Path:
        """A file of the raw text, which is not compressed."""

        def write(file: TextIO) -> None:
            file.writelines(block for source in find_sources(self.raw) for block in source.blocks())

        return self.kept_file("raw.txt", {"corpus": [digest(file) for file in find_files(self.raw)]}, write)

    @cached_property
    def pairs(self) -> Path:
        """A file of the very pairs that `deps` trains on, one a line."""

        def write(file: TextIO) -> None:
            corpus = Corpus.open(self.corpus_entry.folder)
            if corpus.arcs is None:
                raise EmbedlabError(f"deps needs a parsed corpus, and {self.corpus} is not.")
            contexts = Contexts.count(corpus, corpus.arcs, self.min_count, self.runtime)
            words = [word.replace(" ", "_") for word in corpus.words]
            for span in corpus.spans(1 << 20):
                pairs = zip(*(ids.tolist() for ids in contexts.pairs(span[None])), strict=True)
                file.writelines(f"{words[word]} {context}\n" for word, context in pairs)

        return self.kept_file("pairs.txt", {"corpus": self.corpus_digest, "min_count": self.min_count}, write)

    @cached_property
    def corpus_digest(self) -> list[str]:
        return [digest(file) for file in find_files(self.corpus)]

    def kept_file(self, name: str, recipe: Mapping[str, Any], write: Callable[[TextIO], None]) -> Path:
        """The file that `write` makes, which is kept under its recipe for later runs."""

        def make(folder: Path) -> dict[str, Any]:
            with (folder / name).open("w", encoding="utf-8", newline="\n") as file:
                write(file)
            return {}

        return self.kept.get("input", {"name": name, **recipe}, make).folder / name
