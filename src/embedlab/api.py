"""The Python API: the commands' settings and store, with embeddings as values."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast
from weakref import WeakKeyDictionary

from omegaconf import DictConfig, OmegaConf, flag_override

from embedlab.config import inputs
from embedlab.config.compose import Composer
from embedlab.config.defaults import VectorOrigins
from embedlab.config.job import Job
from embedlab.config.options import Options
from embedlab.config.overrides import Override
from embedlab.config.schema import Settings
from embedlab.config.specs import is_search
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.baselines import baselines_for
from embedlab.experiment.corpora import Tokens
from embedlab.experiment.evaluation import has_seen_benchmarks
from embedlab.experiment.health import examined
from embedlab.experiment.outside import InMemory
from embedlab.experiment.predictors import Fitted, check_path, check_predicts
from embedlab.experiment.references import REFERENCES, Contender
from embedlab.inference.pooling import MEAN
from embedlab.inference.predictor import P
from embedlab.inference.tagging.tagger import Tagger
from embedlab.inference.texts.classifier import Classifier
from embedlab.inference.texts.index import Index
from embedlab.report.comparison import Comparison
from embedlab.results.grid import leaves
from embedlab.results.result import Result
from embedlab.store.entries import Entry
from embedlab.store.inventory import clear_unfinished
from embedlab.system import progress
from embedlab.system.files import expand
from embedlab.system.guard import in_use

_SHARED = {  # by all that a Workbench compares, as are the sections of tasks
    *("data", "dim", "effort", "hold_out", "lexical", "lowercase", "min_count", "pooling"),
    *("seed", "teacher", "teacher_prompts", "threads", "unknown", "window"),
}
_OF_THE_COMMANDS = {
    *("also", "embedding", "floor", "logger", "task", "with_sources"),
    *("export", "export_format", "export_language", "export_precision", "underscores"),
}
_GROUPS = ("data", "trainer", "embedding", "combination", "task")
_OPEN = re.compile(r"(trainer|tagger|data\.datasets|models\.[^.]+)\.")  # sections that may get a new key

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
        unused = settings.keys() & _OF_THE_COMMANDS
        if unused:
            raise EmbedlabError(f"{min(unused)} is a setting of the commands alone.")
        self._tokens = None
        is_list_of_paths = isinstance(corpus, list | tuple) and _are_paths(corpus)
        if corpus is None or isinstance(corpus, str | os.PathLike) or is_list_of_paths:
            corpus = {"path": corpus}
        elif not isinstance(corpus, Mapping):
            self._tokens = Tokens(cast(Any, corpus))
            corpus = {"path": "(lists of tokens)"}  # the corpus's name in results
        self._settings = {"corpus": corpus, **settings}
        self._composer = Composer("evaluate", Options.of(os.fspath(config_dir or "")))
        self._entries: WeakKeyDictionary[Embedding, Entry] = WeakKeyDictionary()
        job = self._job({})
        self._workspace = job.workspace
        self._corpus = job.corpus
        clear_unfinished(self._workspace.store)

    def train(self, model: str = "skipgram", **settings: Any) -> Embedding:
        """Train a model or a baseline with its settings, as in `train("glove", epochs=30)`."""
        models = ["random", *self._composer.options.models]
        if model not in models:
            raise EmbedlabError(f"There is no model {model!r}: {suggest(str(model), models)}")
        self._refuse_shared(settings)
        return self._made(self._job({"embedding": model, f"models.{model}": settings}))

    def load(self, path: PathLike, *, encoding: str = "utf-8", allow_pickle: bool = False) -> Embedding:
        """Read a vector file, a model2vec model, or a pretrained set by its name."""
        settings = {"path": path, "encoding": encoding, "allow_pickle": allow_pickle}
        return self._made(self._job({"embedding": "file", **_within("embedding", settings)}))

    def combine(
        self, embeddings: Sequence[Embedding], combination: str = "concat", **settings: Any
    ) -> Embedding:
        """Merge embeddings with a combination's settings, as in `combine([a, b], "pca", dim=100)`."""
        if isinstance(embeddings, Embedding) or not embeddings:
            raise EmbedlabError("combine takes a list of embeddings.")
        sources = list(map(self._source, embeddings))
        of_search = {}
        if is_search(self._composer.options.node("combination", combination)):
            of_search = {key: settings.pop(key) for key in list(settings) if key not in ("dim", "vocabulary")}
        self._refuse_shared(settings.keys() - {"dim", "seed"})
        given = {"combination": combination, "auto": of_search, **_within("combination", settings)}
        return self._made(self._job(given, self._origins(sources)), sources)

    def evaluate(self, embedding: Embedding | str, task: str = "ws353", **settings: Any) -> Result:
        """Score an embedding with a task's settings, as in `evaluate(a, "ner", train="my-tags.txt")`.

        A text task also takes "tfidf", "bm25" or "teacher" in the place of an embedding, and tagging "crf".
        """
        job, (row,) = self._rows([embedding], task, settings)
        on = job.task()
        for kind, path in job.settings.saves.items():
            check_predicts(kind, on, row)
            check_path(kind, path, list(in_use))
        run = row.evaluate(self._workspace, on)
        for path in job.settings.saves.values():
            Fitted(self._workspace, row, on, run).save(path, job.scoring)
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
        """Score embeddings and the baselines that a sweep adds, and return the paired tests and the verdict.

        A dict of embeddings gives their names.
        """
        if isinstance(embeddings, Embedding | str) or not embeddings or not task:
            raise EmbedlabError(
                "compare takes a list or a dict of embeddings, and a task or a list of tasks."
            )
        given: dict[str, Embedding | str]
        if isinstance(embeddings, Mapping):
            given = {str(name): item for name, item in embeddings.items()}
        else:
            names = [item if isinstance(item, str) else self._source(item).name for item in embeddings]
            given = dict(zip(_numbered(names), embeddings, strict=True))
        vectors = {name: item for name, item in given.items() if isinstance(item, Embedding)}
        runs = []
        for task_name in [task] if isinstance(task, str) else task:
            job, rows = self._rows(list(given.values()), task_name, settings)
            rows = [replace(row, name=name) for row, name in zip(rows, given, strict=True)]
            on = job.task()
            if any(has_seen_benchmarks(embedding.provenance) for embedding in vectors.values()):
                on = replace(on, hold_out=True)  # so that no row is scored on the part that a search saw
            rows += [
                row for row in baselines_for(rows, on, job.random_baseline).rows if row.name not in given
            ]
            runs += [row.evaluate(self._workspace, on) for row in rows]
        return Comparison(runs, vectors)

    def tagger(
        self, embedding: Embedding, task: str = "ner", *, save: PathLike | None = None, **settings: Any
    ) -> Tagger:
        """The tagger for a task's settings: outside effort=classic, the strong one. `save` is its file."""
        return self._predictor(Tagger, embedding, task, save, settings)

    def classifier(
        self, embedding: Embedding | str = "tfidf", *, save: PathLike | None = None, **settings: Any
    ) -> Classifier:
        """The classifier that `evaluate` scores, as in `classifier(a, train="tickets.csv")`."""
        return self._predictor(Classifier, embedding, "classify", save, settings)

    def index(
        self, embedding: Embedding | str = "bm25", *, save: PathLike | None = None, **settings: Any
    ) -> Index:
        """The index that `evaluate` scores, or one without judgements: `index(a, documents="a.csv")`."""
        return self._predictor(Index, embedding, "retrieval", save, settings)

    def _predictor(
        self,
        kind: type[P],
        embedding: Embedding | str,
        task: str,
        save: PathLike | None,
        settings: Mapping[str, Any],
    ) -> P:
        job, (row,) = self._rows([embedding], task, settings, is_kept=True)
        on = job.task()
        check_predicts(kind.kind, on, row)
        path = expand(os.fspath(save)) if save else job.settings.saves.get(kind.kind)
        if path:
            check_path(kind.kind, path, list(in_use))
        run = row.evaluate(self._workspace, on) if on.data.items.test else None
        fitted = Fitted(self._workspace, row, on, run)
        if path:
            fitted.save(path, job.scoring)
        return cast(P, fitted.open())

    def _rows(
        self,
        embeddings: Sequence[Embedding | str],
        task: str,
        settings: Mapping[str, Any],
        *,
        is_kept: bool = False,
    ) -> tuple[Job, list[Contender]]:
        """The checked job that scores these embeddings and references on the task, and a row for each."""
        sources = {
            place: self._source(item)
            for place, item in enumerate(embeddings)
            if not (isinstance(item, str) and item in REFERENCES)
        }
        self._refuse_shared(settings)
        origins = self._origins(sources.values()) if sources else None
        job = self._job({"task": task, **_within("task", settings)}, origins)
        if is_kept:
            job = replace(job, settings=replace(job.settings, keeps_tagger=True))
        job.check(tasks=[job.task()])
        rows: list[Contender] = []
        for place, item in enumerate(embeddings):
            if source := sources.get(place):
                trained_on = self._corpus if self._origins([source]).any_from_corpus else None
                rows.append(replace(job.recipe(source.name, source), trained_on=trained_on))
            else:
                rows.append(job.reference(str(item)))
        return job, rows

    def _origins(self, sources: Iterable[InMemory]) -> VectorOrigins:
        """Whether the models and files that the sources are made of were trained on this corpus."""
        made_of = (
            leaf for source in sources for leaf in leaves(source.stored.metadata if source.stored else {})
        )
        are_from_corpus = [(leaf.get("corpus") or {}).get("name") == self._corpus.title for leaf in made_of]
        return VectorOrigins(any_from_corpus=any(are_from_corpus), any_from_outside=not all(are_from_corpus))

    def _refuse_shared(self, keys: Iterable[str]) -> None:
        """Refuse, as a setting of one call, one that must be the same for all that is compared."""
        shared = (_SHARED | self._composer.options.task_sections).intersection(keys)
        if shared:
            raise EmbedlabError(f"{min(shared)} is shared by all that is compared: give it to Workbench.")

    def _job(self, settings: Mapping[str, Any], vectors: VectorOrigins | None = None) -> Job:
        """The job with these settings over the Workbench's own, for given `vectors` if there are any."""
        composer = self._composer
        values = dict([*_flat(self._settings), *_flat(settings)])
        chosen = {group: str(values.pop(group)) for group in _GROUPS if group in values}
        for group, name in chosen.items():
            composer.options.node(group, name)  # which refuses one that does not exist
        config = composer.compose([Override.of(group, name) for group, name in chosen.items()])
        with composer.active(), flag_override(config, "allow_objects", True):  # such as Lightning's callbacks
            for key, value in values.items():
                if not _takes(config, key):
                    raise composer.unknown(key)
                OmegaConf.update(config, key, value, merge=False, force_add=True)
            job = Job(Settings.of(config, composer.options, vectors=vectors), self._tokens)
        in_use.update(dict.fromkeys(job.settings.inputs))
        return job

    def _made(self, job: Job, sources: Sequence[InMemory] = ()) -> Embedding:
        """The job's embedding, or its combination of the `sources`, which is built if the store lacks it."""
        source = job.embedding(sources).source
        job.check(source)
        entry = source.settled(self._workspace).entry(self._workspace)
        examined(entry, job.settings.effort)
        embedding = job.unknown.for_export(self._workspace, entry)
        if job.settings.pooling:
            embedding = embedding.with_pooling(job.settings.pooling)
        self._entries[embedding] = entry
        return embedding

    def _source(self, embedding: object) -> InMemory:
        if not isinstance(embedding, Embedding):
            kind = type(embedding)
            name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
            raise EmbedlabError(
                f"An embedlab.Embedding is needed, not a {name}: train, load and "
                "Embedding.from_gensim make one."
            )
        return InMemory(embedding, self._entries.get(embedding))


def _are_paths(items: Sequence[object]) -> bool:
    """Whether a list names files, and so is no list of sentences that were left untokenised."""
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    exist = (glob.glob(os.fspath(expand(os.fspath(path)))) for path in paths)  # noqa: PTH207
    return len(paths) == len(items) and any(exist)


def _numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that repeats."""
    return [
        f"{name} {names[: at + 1].count(name)}" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _within(section: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings under their keys in that section, where the section's own key is taken by its choice."""
    return {f"{section}.{name}": value for name, value in settings.items()}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted key and the value of each setting in nested dicts."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _plain(value)


def _plain(value: Any) -> Any:
    """A value for OmegaConf: text is escaped against interpolation, and NumPy's numbers are Python's."""
    if isinstance(value, str | os.PathLike):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", os.fspath(value))
    if isinstance(value, Embedding):
        raise EmbedlabError("A setting takes the path of a vector file, not an Embedding: save it first.")
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _takes(config: DictConfig, key: str) -> bool:
    """Whether the key is a setting, or may be added as one."""
    is_open = _OPEN.match(key)
    return _has(config, key) or bool(is_open and _has(config, is_open[1]))


def _has(config: DictConfig, key: str) -> bool:
    section, _, name = key.rpartition(".")
    node = inputs.value(config, section) if section else config
    return isinstance(node, DictConfig) and name in list(node)
