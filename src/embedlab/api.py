"""The Python API: the commands' settings and store, with embeddings as values."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast
from weakref import WeakKeyDictionary

from omegaconf import DictConfig, OmegaConf

from embedlab.config import inputs
from embedlab.config.compose import Composer
from embedlab.config.job import Job
from embedlab.config.options import Options
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.corpora import Tokens
from embedlab.experiment.evaluation import Recipe, has_seen_benchmarks
from embedlab.experiment.exported import scores_of
from embedlab.experiment.health import examined
from embedlab.experiment.outside import InMemory
from embedlab.experiment.references import REFERENCES, Lexical
from embedlab.experiment.taggers import check_path, scored_tagger
from embedlab.export.card import History
from embedlab.export.model_file import write_tagger
from embedlab.inference.pooling import MEAN
from embedlab.report.comparison import Comparison
from embedlab.results.grid import leaves
from embedlab.results.result import Result
from embedlab.store.entries import Entry
from embedlab.store.inventory import clear_unfinished
from embedlab.system import progress
from embedlab.system.files import expand
from embedlab.system.guard import in_use

_SHARED = {
    *"analogy data dim effort hold_out lexical lowercase min_count pooling".split(),
    *"seed tagger teacher teacher_prompts threads unknown window".split(),
}
_OF_THE_COMMANDS = {"also", "embedding", "export", "floor", "logger", "task", "underscores", "with_sources"}
_OF_THE_COMMANDS |= {"export_format", "export_language", "export_precision"}
_GROUPS = ("data", "trainer", "embedding", "combination", "task")
_OPEN = re.compile(r"^(trainer|tagger|data\.datasets|models\.[^.]+)\.")  # sections that may get a new key

PathLike = str | os.PathLike[str]


class Workbench:
    """A corpus and the settings that all work on it shares, as in `Workbench("my.txt", dim=100)`.

    Any key of the command line is a setting, with a dict for a dotted one: `tagger={"epochs": 5}`.
    """

    def __init__(
        self,
        corpus: PathLike | Sequence[PathLike] | Mapping[str, Any] | Iterable[Sequence[str]] | None = None,
        *,
        config_dir: PathLike | None = None,
        **settings: Any,
    ) -> None:
        if unused := sorted(settings.keys() & _OF_THE_COMMANDS):
            raise EmbedlabError(f"{unused[0]} is a setting of the commands alone.")
        self._tokens = None
        if isinstance(corpus, list | tuple) and _are_paths(corpus):
            corpus = {"path": corpus}
        if not (corpus is None or isinstance(corpus, str | os.PathLike | Mapping)):
            self._tokens, corpus = Tokens(cast(Any, corpus)), "(lists of tokens)"
        self._settings = {"corpus": corpus if isinstance(corpus, Mapping) else {"path": corpus}, **settings}
        self._composer = Composer("evaluate", Options.of(os.fspath(config_dir or "")))
        self._entries: WeakKeyDictionary[Embedding, Entry] = WeakKeyDictionary()
        job = self._job({})
        self._lab, self._corpus = job.workspace, job.text()
        clear_unfinished(self._lab.store)

    def train(self, model: str = "skipgram", **settings: Any) -> Embedding:
        """A model or a baseline, with its settings: `train("glove", epochs=30)`."""
        if model not in (models := ["random", *self._composer.options.models]):
            raise EmbedlabError(f"There is no model {model!r}: {suggest(str(model), models)}")
        return self._made(self._job({"embedding": model}, f"models.{model}", settings))

    def load(self, path: PathLike, *, encoding: str = "utf-8", allow_pickle: bool = False) -> Embedding:
        """A vector file, a model2vec model, or a pretrained set by its name."""
        settings = {"path": path, "encoding": encoding, "allow_pickle": allow_pickle}
        return self._made(self._job({"embedding": "file"}, "embedding", settings))

    def combine(
        self, embeddings: Sequence[Embedding], combination: str = "concat", **settings: Any
    ) -> Embedding:
        """With the combination's settings: `combine([a, b], "pca", dim=100, vocabulary="union")`."""
        if isinstance(embeddings, Embedding) or not embeddings:
            raise EmbedlabError("combine takes a list of embeddings.")
        sources = list(map(self._source, embeddings))
        choices = {**self._like(sources), "combination": combination}
        if self._composer.options.node("combination", combination).get("settings") == "${auto}":
            choices["auto"] = {
                key: settings.pop(key) for key in list(settings) if key not in ("dim", "vocabulary")
            }
        return self._made(self._job(choices, "combination", settings), sources)

    def evaluate(self, embedding: Embedding | str, task: str = "ws353", **settings: Any) -> Result:
        """With the task's settings: `evaluate(a, "ner", train="my-tags.txt")`.

        A text task also takes "tfidf", "bm25" or "teacher" in the place of an embedding.
        """
        job, (recipe,) = self._scoring([embedding], task, settings)
        on, path = job.task(), job["tagger"]["save"] and expand(job["tagger"]["save"])
        job.check()
        if path:
            check_path(path, on, list(in_use))
        run = recipe.evaluate(self._lab, on)
        if path:
            entry = recipe.source.entry(self._lab)
            history = History.shareable(scores_of([run.result], entry, job.unknown), [], job.scoring)
            write_tagger(scored_tagger(run, on, job.unknown.scored(self._lab, entry)), path, history)
        chosen = run.result.details.get("pooling")
        if (
            chosen
            and isinstance(embedding, Embedding)
            and chosen != (embedding.pooling_by().weighting or MEAN)
        ):
            progress.once(
                f"It was scored with pooling={chosen}: with_pooling({chosen!r}) encodes and saves it so."
            )
        return run.result

    def compare(
        self,
        embeddings: Sequence[Embedding | str] | Mapping[str, Embedding],
        task: str | Sequence[str] = "ws353",
        **settings: Any,
    ) -> Comparison:
        """The paired tests and the verdict, with the baselines that a sweep adds. A dict gives the names."""
        if isinstance(embeddings, Embedding | str) or not embeddings or not task:
            raise EmbedlabError(
                "compare takes a list or a dict of embeddings, and a task or a list of tasks."
            )
        given = list(embeddings.values() if isinstance(embeddings, Mapping) else embeddings)
        runs, named = [], {}
        for name in [task] if isinstance(task, str) else task:
            job, recipes = self._scoring(given, name, settings)
            on = job.task()
            job.check()
            names = list(map(str, embeddings)) if isinstance(embeddings, Mapping) else _numbered(recipes)
            named = {
                name: item for name, item in zip(names, given, strict=True) if isinstance(item, Embedding)
            }
            # Where a search has seen part of a benchmark, none is scored on that part.
            seen = any(has_seen_benchmarks(item.provenance) for item in named.values())
            on = replace(on, hold_out=True) if seen else on
            recipes = [replace(recipe, name=name) for recipe, name in zip(recipes, names, strict=True)]
            added = [job.trained()] * any(map(self._is_trained_here, named.values()))
            added += [job.recipe(kind, Lexical(kind)) for kind in on.kind.baselines[:1]]
            recipes += [recipe for recipe in added if recipe.name not in names]
            runs += [recipe.evaluate(self._lab, on) for recipe in recipes]
        return Comparison(runs, named)

    def _scoring(
        self, embeddings: Sequence[Embedding | str], task: str, settings: Mapping[str, Any]
    ) -> tuple[Job, list[Recipe]]:
        """Under one job's settings."""
        given = [item for item in embeddings if not (isinstance(item, str) and item in REFERENCES)]
        sources = iter(found := list(map(self._source, given)))
        job = self._job({**(self._like(found) if found else {}), "task": task}, "task", settings)
        recipes = []
        for item in embeddings:
            source = job.reference(item) if isinstance(item, str) else next(sources)
            is_of_the_users_corpus = (
                self._corpus.path and isinstance(item, Embedding) and self._is_trained_here(item)
            )
            trained_on = self._corpus if is_of_the_users_corpus else None
            recipes.append(replace(job.recipe(source.name, source), trained_on=trained_on))
        return job, recipes

    def _is_trained_here(self, embedding: Embedding) -> bool:
        return "random" in self._like([self._source(embedding)])["embedding.sources"]

    def _like(self, sources: Sequence[InMemory]) -> dict[str, Any]:
        """Settings under which a command would have such sources: defaults depend on whose they are."""
        made_of = (
            leaf for source in sources for leaf in leaves(source.stored.metadata if source.stored else {})
        )
        trained = ((leaf.get("corpus") or {}).get("name") == self._corpus.title for leaf in made_of)
        return {
            "embedding": "custom",
            "embedding.sources": ["random" if here else "(outside)" for here in trained],
        }

    def _job(self, choices: Mapping[str, Any], group: str = "", settings: Mapping[str, Any] = {}) -> Job:
        if shared := sorted(
            settings.keys() & _SHARED - ({"dim", "seed"} if group == "combination" else set())
        ):
            raise EmbedlabError(f"{shared[0]} is shared by all that is compared: give it to Workbench.")
        values = dict([*_flat(self._settings), *_flat(choices), *_flat(settings, f"{group}.")])
        chosen = {key: values.pop(key) for key in _GROUPS if key in values}
        for key, name in chosen.items():
            self._composer.options.node(key, str(name))  # which refuses one that does not exist
        config = self._composer.compose([f"{key}={name}" for key, name in chosen.items()])
        config._set_flag("allow_objects", True)
        with self._composer.active():
            for key, value in values.items():
                if not (_has(config, key) or (_OPEN.match(key) and _has(config, _OPEN.findall(key)[0]))):
                    raise self._composer.unknown(key)
                OmegaConf.update(config, key, value, merge=False, force_add=True)
            job = Job(config, self._composer.options, tokens=self._tokens)
        in_use.update(dict.fromkeys(inputs.inputs(job.values)))
        return job

    def _made(self, job: Job, sources: Sequence[InMemory] = ()) -> Embedding:
        source = job.embedding(sources).source
        job.check(source.corpora)
        examined(entry := source.settled(self._lab).entry(self._lab), job["effort"])
        embedding = job.unknown.for_export(self._lab, entry)
        if job["pooling"]:
            embedding = embedding.with_pooling(job["pooling"])
        self._entries[embedding] = entry
        return embedding

    def _source(self, embedding: object) -> InMemory:
        if not isinstance(embedding, Embedding):
            raise EmbedlabError(
                f"An Embedding is needed, not a {type(embedding).__name__}: train, load and "
                "Embedding.from_gensim make one."
            )
        return InMemory(embedding, self._entries.get(embedding))


def _are_paths(items: Sequence[object]) -> bool:
    """Whether a list names files, and so is no list of sentences that were left untokenised."""
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    exist = (glob.glob(os.fspath(expand(os.fspath(path)))) for path in paths)  # noqa: PTH207
    return len(paths) == len(items) and any(exist)


def _numbered(recipes: Sequence[Recipe]) -> list[str]:
    """Their names, with a number after one that repeats."""
    names = [recipe.name for recipe in recipes]
    return [
        f"{name} {names[: at + 1].count(name)}" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _plain(value)


def _plain(value: Any) -> Any:
    """Text stays as it is, even where it looks like an interpolation. NumPy's numbers become Python's."""
    if isinstance(value, str | os.PathLike):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", os.fspath(value))
    if isinstance(value, Embedding):
        raise EmbedlabError("A setting takes the path of a vector file, not an Embedding: save it first.")
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _has(config: DictConfig, key: str) -> bool:
    section, _, name = key.rpartition(".")
    node = inputs.value(config, section) if section else config
    return isinstance(node, DictConfig) and name in list(node)
