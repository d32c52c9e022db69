"""One job: its settings, and the objects of `experiment/` that they describe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from embedlab.component import ComponentSpec
from embedlab.config import rules
from embedlab.config.corpora import text_recipe
from embedlab.config.defaults import export_scoring
from embedlab.config.schema import Settings
from embedlab.config.sources import RANDOM, SourceBuilder, combination_spec, keeps_one_source
from embedlab.config.specs import is_search, logger_spec, model_spec
from embedlab.config.tasks import TaskBuilder
from embedlab.datasets import licensed
from embedlab.effort import CLASSIC, STANDARD
from embedlab.errors import EmbedlabError
from embedlab.experiment.corpora import CorpusRecipe, Tokens
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.references import (
    REFERENCES,
    TEACHER,
    Contender,
    LexicalBaseline,
    Reference,
    TeacherReference,
)
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.sources import Source
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.workspace import Workspace
from embedlab.export.exports import Export
from embedlab.export.precision import FLOAT32
from embedlab.models.teacher import DEFAULT, Teacher
from embedlab.search.tuning import evaluators_of
from embedlab.store.entries import Store
from embedlab.system.cores import threads_for, usable_cores
from embedlab.system.files import expand
from embedlab.system.runtime import Runtime
from embedlab.training import flags


@dataclass(frozen=True)
class Job:
    """Makes the embedding, the task and the workspace that some settings describe, for either front end.

    Each object is made when it is asked for, so that a fault in settings that are not used stops nothing.
    """

    settings: Settings
    tokens: Tokens | None = None  # a corpus in memory, in the place of corpus.path

    @cached_property
    def workspace(self) -> Workspace:
        settings = self.settings
        device = {key: value for key, value in settings.trainer.items() if key in rules.RUNTIME}
        runtime = Runtime(
            threads=threads_for(settings.threads or max(1, usable_cores() // settings.jobs_at_once)),
            yielding=not (settings.threads or settings.repeatable),
            repeatable=settings.repeatable,
            memory_mb=settings.memory_mb,
            checkpoint_seconds=settings.checkpoint_seconds,
            flags={key: value for key, value in settings.trainer.items() if key not in device},
            **device,
        )
        store = Store(expand(settings.located(settings.store)))
        data_dir = expand(settings.located(settings.data_dir))
        return Workspace(store, data_dir, runtime, settings.located(settings.pipeline, if_there=True))

    @property
    def logger(self) -> ComponentSpec:
        return logger_spec(self.settings.logger)

    @property
    def teacher(self) -> Teacher:
        settings = self.settings
        name = settings.located(settings.teacher or DEFAULT, if_there=True)
        return Teacher(name, self.workspace.runtime.threads, settings.query_prompt, settings.document_prompt)

    @property
    def unknown(self) -> Unknown:
        default = "zero" if self.settings.effort == CLASSIC else "subwords"
        return Unknown(self.settings.unknown or default, chosen=bool(self.settings.unknown))

    @property
    def export(self) -> Export | None:
        """The file of vectors that the job is to write, if any."""
        asked = self.settings.export
        if not asked.path:
            return None
        return Export(asked.path, asked.format, asked.precision or FLOAT32, asked.language, asked.underscores)

    @property
    def scoring(self) -> dict[str, Any]:
        """What an export must record for `embedding=file` to score it as this job scores its vectors."""
        settings = self.settings
        scoring = {}
        if settings.effort != CLASSIC:
            scoring["effort"] = STANDARD
        if settings.unknown:
            scoring["unknown"] = settings.unknown
        path = settings.embedding.path
        is_outside = path and "data" not in export_scoring(path)
        if settings.data.name == "sample" and self.corpus.title == "sample" and not is_outside:
            scoring["data"] = "sample"
        return scoring

    @property
    def corpus(self) -> CorpusRecipe:
        """The text that models are trained on."""
        return self._sources.corpus

    @property
    def new_text(self) -> CorpusRecipe:
        """The text of the commands `tag` and `classify`."""
        return text_recipe(self.settings, self.settings.text)

    def task(self, *, needs_data: bool = True) -> TaskRecipe:
        """The job's task. One that is not to find its data serves only for its name and class."""
        return self._tasks.own if needs_data else self._tasks.recipe(self.settings.task, needs_data=False)

    def model(self) -> Recipe:
        """The embedding of the command `train`."""
        source = self._sources.model(self.settings.model or {}, "model")
        return self.recipe(source.name, source)

    def random_baseline(self) -> Recipe:
        return self.recipe(RANDOM.name, self._sources.random())

    def embedding(self, sources: Sequence[Source] = ()) -> Recipe:
        """The job's combination of the `sources`, or without any of those that `embedding` names."""
        return self.recipe(self._embedding_name(), self._sources.combined(sources or self._named_sources()))

    def contender(self) -> Contender:
        """What `embedding` names for a task to score: an embedding, a lexical baseline or the teacher."""
        names = self.settings.embedding.sources or []
        if len(names) == 1 and self._is_reference(names[0]) and keeps_one_source(self.settings.combination):
            return replace(self.reference(names[0]), name=self._embedding_name())
        return self.embedding()

    def reference(self, method: str) -> Reference:
        """The row of a lexical baseline or of the teacher, by its name in REFERENCES."""
        if method == TEACHER:
            return TeacherReference(method, self.settings.seed, method, self.teacher)
        return LexicalBaseline(method, self.settings.seed, method)

    def recipe(self, name: str, source: Source) -> Recipe:
        """A row for the source, to be scored under this job's settings."""
        settings = self.settings
        on_texts: dict[str, Any] = {}
        if settings.pooling:
            on_texts["pooling"] = settings.pooling
        if settings.lexical and source.name != RANDOM.name:  # which would no longer be a floor
            on_texts["lexical"] = True
        return Recipe(name, source, settings.seed, settings.effort, self.unknown, on_texts)

    def check(self, source: Source | None = None, tasks: Sequence[TaskRecipe] = ()) -> None:
        """Refuse, before any work, what would stop the job from building the source and scoring the tasks.

        Missing files come first, since checking a class's settings may wait for its import.
        """
        corpora = source.corpora[:1] if source else []
        tasks = [*tasks, *(evaluator.recipe for evaluator in (evaluators_of(source) if source else ()))]
        needs: list[CorpusRecipe | TaskRecipe] = [*corpora, *tasks]
        licensed.require([copy for need in needs for copy in need.licensed], self.workspace.data_dir)
        for corpus in corpora:
            corpus.check(self.workspace)
        self._check_models()
        self._check_combination()
        for task in tasks:
            task.spec.check(f"{task.kind.section}.")
        flags.check(self.workspace.runtime.flags)

    @cached_property
    def _tasks(self) -> TaskBuilder:
        return TaskBuilder(self.settings)

    @cached_property
    def _sources(self) -> SourceBuilder:
        return SourceBuilder(
            self.settings, self.workspace, self.teacher, self.unknown, self._tasks, self.tokens
        )

    def _is_reference(self, name: str) -> bool:
        return name in REFERENCES and name not in self.settings.models

    def _named_sources(self) -> list[Source]:
        embedding = self.settings.embedding
        if embedding.sources is None:
            if embedding.path is None:
                raise EmbedlabError("embedding=file needs the file, as in embedding.path=my.vec.")
            return [self._sources.file(embedding.path)]
        references = list(filter(self._is_reference, embedding.sources))
        if references:
            raise self.reference(references[0]).lacks_vectors()
        return list(map(self._sources.named, embedding.sources))

    def _embedding_name(self) -> str:
        """The embedding's name, or `custom` where its sources are not those that the name stands for."""
        settings = self.settings
        name = settings.embedding.name
        if name not in settings.options.names("embedding"):
            return name
        return (
            name
            if settings.embedding.sources == settings.choice("embedding", name).get("sources")
            else "custom"
        )

    def _check_models(self) -> None:
        """Check the models in use, and those that were edited, since an unused one may be mistyped too."""
        settings = self.settings
        names = dict.fromkeys([*(settings.embedding.sources or ()), *settings.edited_models])
        nodes = {f"models.{name}": settings.models[name] for name in names if name in settings.models}
        if settings.model:
            nodes["model"] = settings.model
        for section, node in nodes.items():
            spec, _ = model_spec(node, section)
            spec.check(f"{section}.")

    def _check_combination(self) -> None:
        node = self.settings.combination
        if not node:
            return
        spec, _ = combination_spec(node)
        if is_search(node):  # whose other settings stand under `auto`
            replace(spec, settings={"dim": spec.settings["dim"]}).check("combination.")
            spec.check("auto.")
        else:
            spec.check("combination.")
