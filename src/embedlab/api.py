"""The Python API: the commands' settings and store, with embeddings as values."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from embedlab.cli import conf, faults, hydra_app, plan, translate
from embedlab.cli.arguments import quoted
from embedlab.cli.jobs import make_lab
from embedlab.cli.translate import Config
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.recipes import RANDOM, EmbeddingRecipe, StoredRecipe
from embedlab.guard.rule import in_use
from embedlab.results.result import Result
from embedlab.store.entries import Entry
from embedlab.store.inventory import clear_unfinished
from embedlab.store.vectors import open_embedding

_SHARED = {
    "analogy",
    "data",
    "dim",
    "hold_out",
    "lowercase",
    "min_count",
    "seed",
    "tagger",
    "threads",
    "window",
}
_OF_THE_COMMANDS = {"embedding", "export", "floor", "logger", "task", "underscores", "with_sources"}

PathLike = str | os.PathLike[str]


class Workbench:
    """A corpus and the settings that all work on it shares, as in `Workbench("my.txt", dim=100)`.

    Any key of the command line is a setting, with a dict for a dotted one: `tagger={"epochs": 5}`.
    """

    def __init__(self, corpus: PathLike | Mapping[str, Any] | None = None, **settings: Any) -> None:
        if unused := sorted(settings.keys() & _OF_THE_COMMANDS):
            raise EmbedlabError(f"{unused[0]} is a setting of the commands alone.")
        self._settings = {"corpus": corpus if isinstance(corpus, Mapping) else {"path": corpus}, **settings}
        self._entries: WeakKeyDictionary[Embedding, Entry] = WeakKeyDictionary()
        config = self._config({})
        self._lab, self._corpus = make_lab(config), translate.corpus(config).title
        clear_unfinished(self._lab.store)

    def train(self, model: str = "skipgram", **settings: Any) -> Embedding:
        """A model, a baseline or `random`, with its own settings: `train("glove", epochs=30)`."""
        if model not in (models := ["random", *conf.learners()]):
            raise EmbedlabError(f"There is no model {model!r}: {suggest(str(model), models)}")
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
        sources = tuple(map(self._stored, embeddings))
        choices = {**self._like(sources), "combination": combination}
        if combination == "auto":
            choices["auto"] = {
                key: settings.pop(key) for key in list(settings) if key not in ("dim", "vocabulary")
            }
        config = self._config(choices, "combination", settings)
        return self._made(replace(self._recipe(config), sources=sources))

    def evaluate(self, embedding: Embedding, task: str = "ws353", **settings: Any) -> Result:
        """With the task's own settings: `evaluate(a, "ner", train="my-tags.txt")`."""
        source = self._stored(embedding)
        config = self._config({**self._like([source]), "task": task}, "task", settings)
        recipe = replace(translate.single(config, RANDOM), name=source.name, sources=(source,))
        return self._lab.evaluate(recipe, translate.task(config, data_chosen="data" in self._settings)).result

    def _like(self, sources: Sequence[StoredRecipe]) -> dict[str, Any]:
        """Settings under which a command would have such sources: defaults depend on whose they are."""

        def kinds(metadata: Mapping[str, Any]) -> list[str]:
            if "sources" in metadata:
                return [kind for source in metadata["sources"] for kind in kinds(source)]
            return [RANDOM.name if (metadata.get("corpus") or {}).get("name") == self._corpus else "own.vec"]

        return {
            "embedding": "custom",
            "embedding.sources": kinds({"sources": [s.entry.metadata for s in sources]}),
        }

    def _config(
        self, choices: Mapping[str, Any], group: str = "", own: Mapping[str, Any] | None = None
    ) -> Config:
        own = own or {}
        if shared := sorted(own.keys() & _SHARED - ({"dim", "seed"} if group == "combination" else set())):
            raise EmbedlabError(f"{shared[0]} is shared by all that is compared: give it to Workbench.")
        overrides = [*_overrides(self._settings), *_overrides(choices), *_overrides(own, f"{group}.")]
        try:
            config = hydra_app.compose("evaluate", overrides)
        except Exception as error:
            if isinstance(error, EmbedlabError) or not (sentence := faults.explain(error)):
                raise
            raise EmbedlabError(sentence) from None
        in_use.update(dict.fromkeys(plan.inputs(config)))
        return config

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
        elif isinstance(value, list | tuple) and name in ("path", "train", "dev", "test"):
            raise EmbedlabError(f"{prefix}{name} takes one file, folder or glob, and no list.")
        else:
            yield f"{prefix}{name}={_spelt(value)}"


def _spelt(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return quoted(os.fspath(value).replace("${", "\\${"))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelt, value))}]"
    return "null" if value is None else str(value)
