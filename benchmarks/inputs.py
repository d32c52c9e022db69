"""The same text, pairs and settings, in the form that each tool reads."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from embedlab.corpus.dependencies import Contexts
from embedlab.corpus.tokens import Corpus
from embedlab.errors import EmbedlabError
from embedlab.experiment.inputs import CorpusText
from embedlab.experiment.lab import Lab
from embedlab.experiment.recipes import CorpusRecipe
from embedlab.experiment.store import Store

WINDOW, NEGATIVES, SUBSAMPLE, X_MAX = 5, 5, 1e-4, 10
EPOCHS = {"skipgram": 5, "cbow": 5, "glove": 15, "deps": 3}
RATES = {"skipgram": 0.025, "cbow": 0.05, "glove": 0.05, "deps": 0.025}


@dataclass(frozen=True)
class Setup:
    corpus: Path
    folder: Path  # for scratch files
    dim: int
    min_count: int
    threads: int
    epochs: int | None  # in place of each model's own
    glove: Path | None
    word2vecf: Path | None

    def epochs_of(self, model: str) -> int:
        return self.epochs or EPOCHS[model]

    @cached_property
    def recipe(self) -> CorpusRecipe:
        return CorpusRecipe("benchmark", str(self.corpus), self.min_count)

    @cached_property
    def text(self) -> Path:
        """A lower-cased, tokenised sentence a line."""
        path = self.folder / "text.txt"
        with path.open("w", encoding="utf-8") as file:
            for passage in CorpusText(self.recipe, self.folder).passages():
                file.write("".join(f"{word} " if word else "\n" for word in passage.words).lower())
        return path

    @cached_property
    def pairs(self) -> Path:
        """The very pairs that `deps` trains on, one a line."""
        corpus = Corpus.open(Lab(Store(self.folder / "pairs"), self.folder).corpus(self.recipe).folder)
        if corpus.arcs is None:
            raise EmbedlabError(f"deps needs a parsed corpus, and {self.corpus} is not.")
        contexts = Contexts.count(corpus, corpus.arcs, self.min_count)
        words = [word.replace(" ", "_") for word in corpus.words]
        path = self.folder / "pairs.txt"
        with path.open("w", encoding="utf-8") as file:
            for span in corpus.spans(1 << 20):
                pairs = zip(*(ids.tolist() for ids in contexts.pairs(span[None])), strict=True)
                file.writelines(f"{words[word]} {context}\n" for word, context in pairs)
        return path
