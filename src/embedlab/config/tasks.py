"""From the settings of a task to its recipe, and to the evaluators that searches go by."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from embedlab.config.options import UNCHOSEN
from embedlab.config.schema import Node, Settings
from embedlab.config.specs import is_search, spec_of, with_grid
from embedlab.effort import CLASSIC, THOROUGH
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.withholding import HeldOut
from embedlab.search.evaluators import DevEvaluator
from embedlab.search.tuning import TunedTask
from embedlab.settings import ENCODING, NAME, PATH, SWITCH, check, or_null
from embedlab.system.files import expand
from embedlab.tasks.base import Origin, Task
from embedlab.tasks.shipping import PRECISION


@dataclass(frozen=True)
class TaskBuilder:
    """Makes the tasks of one job."""

    settings: Settings

    @cached_property
    def own(self) -> TaskRecipe:
        """The job's own task. It is made once, so that its data is read once."""
        settings = self.settings
        recipe = self.recipe(settings.task, is_kept=settings.keeps_tagger and settings.effort != CLASSIC)
        if not (settings.export.precision and recipe.predicts in settings.saves):
            return recipe
        return replace(recipe, spec=recipe.spec.updated({PRECISION: settings.export.precision}))

    @property
    def held_out(self) -> HeldOut | None:
        """The dev and test texts of the job's task, if it has one whose texts must not be trained on."""
        kind = spec_of(self.settings.task, "task").load() if self.settings.chosen_task else None
        return self.own.held_out if getattr(kind, "scores_unseen_texts", False) else None

    def recipe(self, node: Node, *, needs_data: bool = True, is_kept: bool = False) -> TaskRecipe:
        """The task of that node. One that is not to find its data serves only for its name and class."""
        kind = spec_of(node, "task").load()
        if not (isinstance(kind, type) and issubclass(kind, Task)):
            raise EmbedlabError(
                f"{node['_target_']} is no task: it must derive from embedlab.tasks.base.Task."
            )
        data_rules = {
            "dataset": or_null(NAME),
            "encoding": ENCODING,
            "is_corpus": SWITCH,
            **kind.layout_rules,
        }
        data_rules |= dict.fromkeys(kind.file_keys, or_null(PATH))
        check(node, data_rules, "task.")
        of_class = {key: value for key, value in node.items() if key not in data_rules and key != UNCHOSEN}
        spec, grid = with_grid(spec_of(of_class, "task"), f"{kind.section}.")
        spec = spec.updated(kind.settings_for_use(spec.settings, is_kept=is_kept))
        origin = self._origin(node, kind) if needs_data else Origin(spec.name, "none")
        if grid:
            return TunedTask(spec, origin, hold_out=True, choices=grid)
        hold_out = self.settings.hold_out
        if hold_out is None:
            searches = is_search(self.settings.combination) or self.settings.effort == THOROUGH
            hold_out = searches or kind.chooses_on_dev
        return TaskRecipe(spec, origin, hold_out)

    def search_evaluators(self, every: Iterable[str], seed: int) -> list[DevEvaluator]:
        """The evaluators of auto.tasks, or else of the job's task, or if it has none of `every` task.

        The job's task keeps its files and data set. All get the `seed`, so that one search serves every seed
        of the tagger.
        """
        settings = self.settings
        names = settings.search_tasks or ([settings.chosen_task] if settings.chosen_task else every)
        evaluators = []
        for name in sorted(set(names)):
            is_own = name == settings.task.get("name")
            task = self.recipe(settings.task if is_own else self._node(name, "auto.tasks"))
            spec = task.spec.updated({"seed": seed}) if "seed" in task.spec.settings else task.spec
            evaluators.append(DevEvaluator(TaskRecipe(spec, task.origin)))
        return evaluators

    def tuning_evaluator(self, name: str, dataset: str | None) -> DevEvaluator:
        """The evaluator of combination.tune: the task of that name, on `dataset` or else on the preset's."""
        node = self._node(name, "combination.tune_on")
        dataset = dataset or self.settings.data.usable.get(name)
        if not dataset:
            raise EmbedlabError(
                f"combination.tune needs {name.upper()} data: choose data=open, or set combination.dataset."
            )
        task = self.recipe({**node, "dataset": dataset})
        return DevEvaluator(TaskRecipe(task.spec, task.origin))

    def _node(self, name: str, setting: str) -> Node:
        names = self.settings.options.names("task")
        if name not in names:
            raise EmbedlabError(f"{setting} has {name!r}: {suggest(name, names)}")
        return self.settings.choice("task", name)

    def _origin(self, node: Node, kind: type[Task]) -> Origin:
        """Where the task's data is: in the user's files, or else in a data set of the catalogue."""
        settings = self.settings
        name = node["name"]
        needed = kind.needed_files or [kind.file_keys[:1] or ("path",)]
        main_key = needed[0][0]
        data_dir = expand(settings.located(settings.data_dir))
        layout = {key: node[key] for key in kind.layout_rules if node.get(key) not in (None, "auto")}
        files = {key: node.get(key) and settings.located(node[key]) for key in kind.file_keys}
        if any(files.values()):
            if not any(all(map(files.get, keys)) for keys in needed):
                lacking = " and ".join(f"task.{key}" for key in needed[-1] if not files[key])
                raise EmbedlabError(f"Your own task data needs {lacking} too.")
            if node.get("dataset"):
                raise EmbedlabError(f"Give either task.dataset or task.{main_key}, not both.")
            spares_corpus = settings.task_is_corpus and settings.hold_out is not False
            return Origin(name, None, files, node.get("encoding", "utf-8"), layout, data_dir, spares_corpus)
        if layout:
            raise EmbedlabError(f"task.{min(layout)} is for your own files: give task.{main_key}.")
        dataset = node.get("dataset") or settings.data.usable.get(name) or kind.usual_dataset
        needs_data = kind.kinds or "dataset" in node or main_key in node
        if needs_data and not dataset:
            raise self._no_data(name, main_key)
        return Origin(name, dataset, data_dir=data_dir)

    def _no_data(self, name: str, file_key: str) -> EmbedlabError:
        data = self.settings.data
        options = self.settings.options
        if name in data.datasets:
            return EmbedlabError(
                f"task={name} on your own corpus or vectors needs labels: choose data=open, give "
                f"task.{file_key}, or ask for the model-labelled data=sample."
            )
        presets = [
            f"data={other}"
            for other in options.names("data")
            if name in options.node("data", other)["datasets"]
        ]
        advice = f"{' or '.join(presets)} has it" if presets else f"set task.dataset or task.{file_key}"
        return EmbedlabError(f"data={data.name} has no data for task={name}: {advice}.")
