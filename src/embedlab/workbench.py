"""The Python API: the commands' settings and store, with embeddings as values."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from embedlab.cli import conf, faults, hydra_app, translate
from embedlab.cli.arguments import quoted
from embedlab.cli.jobs import make_lab
from embedlab.cli.translate import Config
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.recipes import RANDOM, EmbeddingRecipe, StoredRecipe
from embedlab.experiment.results import Result
from embedlab.experiment.store import Entry
from embedlab.experiment.stored_vectors import open_embedding

PathLike = str | os.PathLike[str]


class Workbench:
    """A corpus and the settings that all work on it shares, as in `Workbench("my.txt", dim=100)`.

    Any key of the command line is a setting, with a dict for a dotted one: `tagger={"epochs": 5}`.
    """

    def __init__(self, corpus: PathLike | Mapping[str, Any] | None = None, **settings: Any) -> None:
        self._settings = {"corpus": corpus if isinstance(corpus, Mapping) else {"path": corpus}, **settings}
        self._entries: WeakKeyDictionary[Embedding, Entry] = WeakKeyDictionary()
        self._lab = make_lab(self._config({}))

    def train(self, model: str = "skipgram", **settings: Any) -> Embedding:
        """A model, or `random`, with its own settings: `train("glove", epochs=30)`."""
        if model not in (models := ["random", *conf.options("model")]):
            raise EmbedlabError(f"There is no model {model!r}: {suggest(str(model), models)}")
        if shared := sorted(settings.keys() & {"dim", "window", "min_count", "lowercase", "seed", "threads"}):
            raise EmbedlabError(f"{shared[0]} is shared by all models: give it to Workbench.")
        return self._made(self._recipe(self._config({"embedding": model}, f"models.{model}", settings)))

    def load(self, path: PathLike, *, encoding: str = "utf-8", allow_pickle: bool = False) -> Embedding:
        """A vector file, or a pretrained set by its name."""
        settings = {"path": path, "encoding": encoding, "allow_pickle": allow_pickle}
        return self._made(self._recipe(self._config({"embedding": "file"}, "embedding", settings)))

    def combine(
        self, embeddings: Sequence[Embedding], combination: str = "concat", **settings: Any
    ) -> Embedding:
        """With the combination's own settings: `combine([a, b], "pca", dim=100, vocabulary="union")`."""
        if isinstance(embeddings, Embedding) or not embeddings:
            raise EmbedlabError("combine takes a list of embeddings.")
        config = self._config({"combination": combination}, "combination", settings)
        return self._made(replace(self._recipe(config), sources=tuple(map(self._stored, embeddings))))

    def evaluate(self, embedding: Embedding, task: str = "ws353", **settings: Any) -> Result:
        """With the task's own settings: `evaluate(a, "ner", train="my-tags.txt")`."""
        config, source = self._config({"task": task}, "task", settings), self._stored(embedding)
        recipe = replace(translate.single(config, RANDOM), name=source.name, sources=(source,))
        # The sample's labels are the default only for what was trained on the sample.
        own = (source.entry.facts.get("corpus") or {}).get("name") != config["data"]["corpus"]
        config = {**config, "embedding": {**config["embedding"], "path": source.name if own else None}}
        return self._lab.evaluate(recipe, translate.task(config, data_chosen="data" in self._settings))[0]

    def _config(
        self, choices: Mapping[str, str], group: str = "", own: Mapping[str, Any] | None = None
    ) -> Config:
        overrides = [*_overrides(self._settings), *_overrides(choices), *_overrides(own or {}, f"{group}.")]
        try:
            return hydra_app.compose("evaluate", overrides)
        except Exception as error:
            if isinstance(error, EmbedlabError) or not (sentence := faults.explain(error)):
                raise
            raise EmbedlabError(sentence) from None

    def _recipe(self, config: Config) -> EmbeddingRecipe:
        return translate.embedding(config, data_chosen="data" in self._settings)

    def _made(self, recipe: EmbeddingRecipe) -> Embedding:
        embedding = open_embedding(entry := self._lab.embedding(recipe))
        self._entries[embedding] = entry
        return embedding

    def _stored(self, embedding: Embedding) -> StoredRecipe:
        if not isinstance(embedding, Embedding):
            raise EmbedlabError(
                f"An Embedding is needed, not a {type(embedding).__name__}: train, load and "
                "Embedding.from_gensim make one."
            )
        name = str(embedding.provenance.get("name", "vectors"))
        return StoredRecipe(name, self._entries.get(embedding) or self._lab.adopt(embedding, name))


def _overrides(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _overrides(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}={_spelt(value)}"


def _spelt(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return quoted(os.fspath(value).replace("${", "\\${"))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelt, value))}]"
    return "null" if value is None else str(value)
