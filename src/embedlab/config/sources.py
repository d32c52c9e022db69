"""From the settings of models, vector files and combinations to the sources that build embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from embedlab.combine.preparation import Preparation
from embedlab.component import ComponentSpec
from embedlab.config.corpora import training_corpus
from embedlab.config.schema import Node, Settings
from embedlab.config.specs import is_search, model_spec, spec_of, with_grid
from embedlab.config.tasks import TaskBuilder
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.effort import THOROUGH, any_left, settled
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.corpora import CorpusRecipe, Tokens
from embedlab.experiment.distilling import Distilling, StoredOutputs
from embedlab.experiment.outside import FromFile
from embedlab.experiment.sources import CombinedSource, Grid, Source
from embedlab.experiment.static_models import StaticModel, is_static_model
from embedlab.experiment.trained import Trained
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.workspace import Workspace
from embedlab.models.teacher import Teacher
from embedlab.search.auto import Searched
from embedlab.search.thorough import Thorough
from embedlab.search.tuning import Tuned
from embedlab.settings import NAME, check, one_of, or_null

RANDOM = ComponentSpec("random", "embedlab.models.random.Random")

_OF_ANY_COMBINATION = {
    **Preparation.rules,
    "vocabulary": one_of("intersection", "union"),
    "tune_on": NAME,
    "dataset": or_null(NAME),
}


@dataclass(frozen=True)
class SourceBuilder:
    """Makes the sources of one job."""

    settings: Settings
    workspace: Workspace
    teacher: Teacher
    unknown: Unknown
    tasks: TaskBuilder
    tokens: Tokens | None  # a corpus in memory

    @cached_property
    def corpus(self) -> CorpusRecipe:
        """The text that all the job's models share."""
        return training_corpus(self.settings, self.tasks, self.tokens)

    def named(self, name: str) -> Source:
        """The source that an item of embedding.sources names: a model, a pretrained set or a file."""
        models = self.settings.models
        if name in models:
            return self.model(models[name], f"models.{name}")
        if name == RANDOM.name:
            return self.random()
        file = self.file(name)
        looks_like_a_path = Path(name).suffix or "/" in name
        if not (name in PRETRAINED or looks_like_a_path or Path(file.path).exists()):
            raise EmbedlabError(
                f"embedding.sources has {name!r}, which is no model, pretrained set or file: "
                f"{suggest(name, [RANDOM.name, *models, *PRETRAINED])}"
            )
        return file

    def file(self, name: str) -> FromFile:
        """The vectors of a file, a model2vec model or a pretrained set."""
        path = self.settings.located(name, if_there=True)
        if is_static_model(path):
            return StaticModel(path)
        path = self.settings.located(name, if_there=name in PRETRAINED)
        return FromFile(path, self.settings.embedding.encoding, self.settings.embedding.allow_pickle)

    def random(self) -> Trained:
        """Random vectors for the words of the corpus. They are never post-processed."""
        return Trained(RANDOM, self.corpus, self._shared_settings)

    def model(self, node: Node, section: str) -> Source:
        """The model of the node that stands at `section` of the config, trained on the corpus."""
        settings = self.settings
        spec, init = model_spec(node, section)
        trained = Trained(
            spec,
            self.corpus,
            self._shared_settings,
            {"centre": settings.centre, "whiten": settings.whiten},
            self.file(init) if init else None,
        )
        if "sentences" in spec.settings and getattr(spec.declaration(), "has_teacher", False):
            trained = Distilling(**vars(trained), outputs=StoredOutputs(self.teacher, self.workspace))
        if not (settings.effort == THOROUGH and any_left(spec.settings)):
            return trained
        tasks = [name for name in settings.data.datasets if name in settings.data.usable]
        evaluators = self.tasks.search_evaluators(tasks, settings.thorough_seed)
        return Thorough(trained, evaluators, settings.thorough_seconds, settings.thorough_seed, self.unknown)

    def combined(self, sources: Sequence[Source]) -> Source:
        """The job's combination of the sources. A single source that it would leave as it is stays itself."""
        node = self.settings.combination
        spec, grid = combination_spec(node)
        for key in "weights", *getattr(spec.load(), "per_source", ()):
            weights = node.get(key)
            if isinstance(weights, list) and (len(weights) != len(sources) or not any(weights)):
                names = ", ".join(source.name for source in sources)
                raise EmbedlabError(f"combination.{key} needs a number for each of {names}, not all 0.")
        preparation = {key: node[key] for key in Preparation.rules if node[key]}
        combined = CombinedSource(spec, sources, node["vocabulary"], preparation)
        if is_search(node):
            if preparation:
                key = min(preparation)
                raise EmbedlabError(f"auto chooses combination.{key} itself: combination=blend takes it.")
            evaluators = self.tasks.search_evaluators(self.settings.data.usable, spec.settings["seed"])
            return Searched(combined, evaluators)
        if grid:
            return Tuned(combined, [self.tasks.tuning_evaluator(node["tune_on"], node.get("dataset"))], grid)
        if len(sources) == 1 and keeps_one_source(node):
            return sources[0]
        return combined

    @property
    def _shared_settings(self) -> dict[str, int]:
        return {"dim": self.settings.dim, "window": self.settings.window, "seed": self.settings.seed}


def keeps_one_source(node: Node) -> bool:
    """Whether the combination of that node would give a single source back as it is."""
    if is_search(node) or any(node[key] for key in Preparation.rules):
        return False
    return bool(spec_of(node, "combination").load().keeps_one_source)


def combination_spec(node: Node) -> tuple[ComponentSpec, Grid]:
    """A combination's class with the settings that are its own, and the grid to tune it on, if any."""
    check(node, _OF_ANY_COMBINATION, "combination.")
    own = {key: value for key, value in node.items() if key not in _OF_ANY_COMBINATION}
    spec, grid = with_grid(spec_of(own, "combination"), "combination.")
    spec = spec.updated(settled(spec.settings, {}))  # `effort` has no rule for a combination
    if is_search(node):  # whose tasks reach it as evaluators
        spec = replace(spec, settings={key: value for key, value in spec.settings.items() if key != "tasks"})
    return spec, grid
