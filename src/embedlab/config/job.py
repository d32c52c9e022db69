"""One job's settings as typed objects, which is the form in which the rest of embedlab gets them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from embedlab import settings
from embedlab.combine.preparation import Preparation
from embedlab.component import ComponentSpec
from embedlab.config import exported, rules
from embedlab.config.compose import resolve, task_is_corpus
from embedlab.config.options import UNCHOSEN, Options
from embedlab.config.specs import is_search, spec_of, with_grid, without_init
from embedlab.datasets import licensed
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.effort import CLASSIC, POST_PROCESSING, STANDARD, THOROUGH, is_left
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.corpora import CorpusRecipe, TaskTexts, Tokens
from embedlab.experiment.distilling import Distilling, StoredOutputs
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.outside import FromFile
from embedlab.experiment.references import REFERENCES, TEACHER, Lexical, Reference, TeacherReference
from embedlab.experiment.scoring import OF_THE_ROW, TaskRecipe
from embedlab.experiment.sources import CombinedSource, Source
from embedlab.experiment.static_models import StaticModel, is_static_model
from embedlab.experiment.trained import Trained
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.withholding import HeldOut
from embedlab.experiment.workspace import Workspace
from embedlab.export.exports import Export
from embedlab.models.teacher import DEFAULT, Teacher
from embedlab.search.auto import Searched
from embedlab.search.evaluators import DevEvaluator
from embedlab.search.thorough import Thorough
from embedlab.search.tuning import Tuned, TunedTask
from embedlab.settings import ENCODING, NAME, PATH, SWITCH, one_of, or_null
from embedlab.store.entries import Store
from embedlab.system import progress
from embedlab.system.cores import threads_for, usable_cores
from embedlab.system.files import expand
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin, Task
from embedlab.training import flags

_RANDOM = ComponentSpec("random", "embedlab.models.random.Random")
_OF_ANY_COMBINATION = {"vocabulary": one_of("intersection", "union"), "dataset": or_null(NAME)}


class Job:
    """Inputs and the store are relative to `base`, where Hydra has left that folder for the job's."""

    def __init__(
        self, config: DictConfig, options: Options, base: Path | None = None, tokens: Tokens | None = None
    ) -> None:
        self.values = resolve(config)
        self._config, self._options, self._base, self._tokens = config, options, base, tokens
        self._parts: list[tuple[ComponentSpec, str]] = []  # in use, each with what stands before its settings
        self._tasks: list[TaskRecipe] = []

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    @cached_property
    def workspace(self) -> Workspace:
        trainer = self["trainer"]
        runtime = Runtime(
            threads_for(self["threads"] or max(1, usable_cores() // self["jobs_at_once"])),
            yielding=not (self["threads"] or self["repeatable"]),
            flags={key: value for key, value in trainer.items() if key not in rules.RUNTIME},
            **{key: value for key, value in trainer.items() if key in rules.RUNTIME},
            **{key: self[key] for key in ("memory_mb", "repeatable", "checkpoint_seconds")},
        )
        store, data_dir = (expand(self.path(self[key])) for key in ("store", "data_dir"))
        return Workspace(Store(store), data_dir, runtime, self.path(self["pipeline"], if_there=True))

    @cached_property
    def logger(self) -> ComponentSpec:
        part = spec_of(self["logger"], "logger")
        part.check("logger.")
        return part

    def text(self, section: str = "corpus") -> CorpusRecipe:
        given = self[section]["path"]
        path = list(map(self.path, given)) if isinstance(given, list) else self.path(given)
        shared = {key: self[key] for key in ("min_count", "lowercase")}
        shared["hides_private"] = self["effort"] != CLASSIC
        if section == "corpus" and task_is_corpus(self.values):
            return CorpusRecipe(self._task_texts[0], **shared, tokens=self._task_texts[1])
        if section == "corpus" and path:
            shared["held_out"] = self._held_out
        node = {**self[section], "path": path}
        return CorpusRecipe(self["data"]["corpus"], **node, **shared, tokens=self._tokens)

    @cached_property
    def _task_texts(self) -> tuple[str, TaskTexts]:
        task = self.task()
        title = task.origin.dataset or next(filter(None, task.origin.files.values()))
        return f"texts of {title}", TaskTexts(lambda: task.kind.corpus(task.data.items))

    @cached_property
    def _held_out(self) -> HeldOut | None:
        """The dev and test texts of the job's task, if it has one that must not have been trained on."""
        is_chosen = UNCHOSEN not in self.values.get("task", [UNCHOSEN])
        kind = spec_of(self["task"], "task").load() if is_chosen else None
        return self.task().held_out if getattr(kind, "scores_unseen_texts", False) else None

    @property
    def export(self) -> Export | None:
        if not self["export"]:
            return None
        keys = "export_format", "export_precision", "export_language", "underscores"
        return Export(expand(self["export"]), *(self[key] for key in keys))

    @property
    def export_overrides(self) -> list[str]:
        """Those that say how to export, where they are not at their defaults."""
        defaults = {"export_format": None, "export_precision": "float32", "export_language": "en"}
        return [f"{key}={self[key]}" for key, value in defaults.items() if self[key] != value]

    @property
    def scoring(self) -> dict[str, Any]:
        """What `embedding=file` must know of these settings to score an export as they score its vectors."""
        scoring = {"effort": self["effort"] != CLASSIC and STANDARD, "unknown": self["unknown"]}
        is_sample = self["data"]["name"] == "sample" and self.text().title == "sample"
        if path := self.values.get("embedding", {}).get("path"):
            is_sample &= "data" in exported.scoring(path)
        return {key: value for key, value in {**scoring, "data": is_sample and "sample"}.items() if value}

    @property
    def teacher(self) -> Teacher:
        name, prompts = self.path(self["teacher"] or DEFAULT, if_there=True), self["teacher_prompts"]
        return Teacher(name, self.workspace.runtime.threads, prompts["query"], prompts["document"])

    def reference(self, name: str) -> Reference:
        return TeacherReference(self.teacher) if name == TEACHER else Lexical(name)

    def trained(self, node: Mapping[str, Any] | None = None, section: str = "model") -> Recipe:
        """The model of that node, or without one the random baseline."""
        part, grid = with_grid(spec_of(node, section), f"{section}.") if node else (_RANDOM, {})
        part, init = without_init(part, f"{section}.")
        if grid:
            progress.warn(f"tune does nothing for {part.name}: only combinations and tasks are tuned.")
        self._parts.append((part, f"{section}."))
        shared = {key: self[key] for key in ("dim", "window", "seed")}
        post_processing = {key: self[key] for key in POST_PROCESSING} if node else {}
        trained = Trained(part, self.text(), shared, post_processing, init and self._file(init))
        if "sentences" in part.settings and getattr(part.declaration(), "has_teacher", False):
            trained = Distilling(**vars(trained), outputs=StoredOutputs(self.teacher, self.workspace))
        source: Source = trained
        if self["effort"] == THOROUGH and any(map(is_left, part.settings.values())):
            tasks = [name for name in self["data"]["datasets"] if name in self.datasets]
            evaluators = self._evaluators(tasks, (budget := self["thorough"])["seed"])
            source = Thorough(trained, evaluators, budget["seconds"], budget["seed"], self.unknown)
        return self.recipe(part.name, source)

    def recipe(self, name: str, source: Source) -> Recipe:
        """A baseline stays one under lexical=true."""
        on_texts = {key: self[key] for key in OF_THE_ROW if self.values.get(key)}
        if source.name == _RANDOM.name:
            on_texts.pop("lexical", None)
        on_texts = {} if isinstance(source, Reference) else on_texts
        return Recipe(name, source, self["seed"], self["effort"], self.unknown, on_texts)

    @property
    def unknown(self) -> Unknown:
        default = "zero" if self["effort"] == CLASSIC else "subwords"
        return Unknown(self["unknown"] or default, chosen=bool(self["unknown"]))

    def embedding(self, sources: Sequence[Source] = ()) -> Recipe:
        """Of the `sources`, or else of those that the settings name."""
        node, sources = dict(self["combination"]), sources or self._sources()
        preparation = {key: node.pop(key) for key in Preparation.rules}
        settings.check(self["combination"], {**Preparation.rules, **_OF_ANY_COMBINATION}, "combination.")
        vocabulary, dataset, search = node.pop("vocabulary"), node.pop("dataset", None), is_search(node)
        part, grid = with_grid(spec_of(node, "combination"), "combination.")
        for key in "weights", *getattr(part.load(), "per_source", ()):
            weights = self["combination"].get(key)
            if isinstance(weights, list) and (len(weights) != len(sources) or not any(weights)):
                names = ", ".join(source.name for source in sources)
                raise EmbedlabError(f"combination.{key} needs a number for each of {names}, not all 0.")
        preparation = {key: value for key, value in preparation.items() if value}
        combined = CombinedSource(part, sources, vocabulary, preparation)
        source: Source = combined
        if search:
            source = self._searched(combined)
        elif grid:
            if not (dataset := dataset or self.datasets.get("ner")):
                raise EmbedlabError(
                    "combination.tune needs NER data: choose data=open, or set combination.dataset."
                )
            source = Tuned(combined, [self._evaluator({**self._task_node("ner"), "dataset": dataset})], grid)
        elif len(sources) == 1 and not preparation and part.load().keeps_one_source:
            source = sources[0]
        self._parts += [(part, "combination.")] * (not search)
        return self.recipe(self._name(), source)

    def task(self, node: Mapping[str, Any] | None = None, *, needs_data: bool = True) -> TaskRecipe:
        node = {key: value for key, value in (node or self["task"]).items() if key != UNCHOSEN}
        if not (isinstance(kind := spec_of(node, "task").load(), type) and issubclass(kind, Task)):
            raise EmbedlabError(
                f"{node['_target_']} is no task: it must derive from embedlab.tasks.base.Task."
            )
        of_data = {"dataset": or_null(NAME), "encoding": ENCODING, "is_corpus": SWITCH, **kind.layout_rules}
        of_data |= dict.fromkeys(kind.file_keys, or_null(PATH))
        settings.check(node, of_data, "task.")
        prefix = f"{kind.section}."
        part, grid = with_grid(spec_of({k: v for k, v in node.items() if k not in of_data}, "task"), prefix)
        origin = self._origin(node, kind) if needs_data else Origin(part.name, "none")
        searches = is_search(self.values.get("combination", {})) or self["effort"] == THOROUGH
        by_default = searches or kind.chooses_on_dev
        hold_out = bool(grid) or (by_default if self["hold_out"] is None else self["hold_out"])
        task = TunedTask(part, origin, hold_out, grid) if grid else TaskRecipe(part, origin, hold_out)
        self._parts.append((part, prefix))
        self._tasks += [task] * needs_data
        return task

    @cached_property
    def datasets(self) -> dict[str, str]:
        """Task -> data set. Unless `data` is chosen, a user's corpus or vectors get only word benchmarks."""
        node, data = self.values.get("embedding", {}), self["data"]
        outside = set(node.get("sources", [])) - {_RANDOM.name, *self.values.get("models", ())}
        is_users = self["corpus"]["path"] or node.get("path") or outside or task_is_corpus(self.values)
        return dict(data["user_datasets"] if is_users and "user_datasets" in data else data["datasets"])

    def check(self, corpora: Sequence[CorpusRecipe] = ()) -> None:
        """All that was made of these settings, before any work: first the files, and then the classes."""
        needs: list[CorpusRecipe | TaskRecipe] = [*corpora, *self._tasks]
        copies = [copy for need in needs for copy in need.licensed]
        licensed.require(copies, self.workspace.data_dir)
        for corpus in corpora:
            corpus.check(self.workspace)
        written: Any = OmegaConf.to_container(self._config.models) if "models" in self.values else {}
        for name in (name for name, node in written.items() if node != self._options.models.get(name)):
            self.trained(self["models"][name], f"models.{name}")  # one that is not in use may be mistyped too
        for part, prefix in self._parts:
            part.check(prefix)
        flags.check(self.workspace.runtime.flags)

    def path(self, path: Any, *, if_there: bool = False) -> Any:
        if self._base is None or not path or (if_there and not (self._base / expand(path)).exists()):
            return path
        return str(self._base / expand(path))

    def _name(self) -> str:
        """`custom` where the sources are not those that the name stands for."""
        name, sources = self["embedding"]["name"], self["embedding"].get("sources")
        is_named = name in self._options.names("embedding")
        return "custom" if is_named and sources != self._node("embedding", name).get("sources") else name

    def _file(self, name: str) -> FromFile:
        node = self.values.get("embedding", {})
        if is_static_model(path := self.path(name, if_there=True)):
            return StaticModel(path)
        path = self.path(name, if_there=name in PRETRAINED)
        return FromFile(path, node.get("encoding", "utf-8"), node.get("allow_pickle", False))

    def _sources(self) -> list[Source]:
        node = self["embedding"]

        def source(name: str, *, is_file: bool = False) -> Source:
            if not is_file and (name in self["models"] or name == _RANDOM.name):
                return self.trained(self["models"].get(name), f"models.{name}").source
            if not is_file and name in REFERENCES:
                return self.reference(name)
            path = (file := self._file(name)).path
            if not (is_file or name in PRETRAINED or Path(name).suffix or "/" in name or Path(path).exists()):
                raise EmbedlabError(
                    f"embedding.sources has {name!r}, which is no model, pretrained set or file: "
                    f"{suggest(name, [_RANDOM.name, *self['models'], *PRETRAINED])}"
                )
            return file

        if "sources" not in node and node["path"] is None:
            raise EmbedlabError("embedding=file needs the file, as in embedding.path=my.vec.")
        return (
            list(map(source, node["sources"])) if "sources" in node else [source(node["path"], is_file=True)]
        )

    def _searched(self, combined: CombinedSource) -> Searched:
        """The job's task keeps its files and data set. One search serves every seed of the tagger."""
        if combined.preparation:
            key = min(combined.preparation)
            raise EmbedlabError(f"auto chooses combination.{key} itself: combination=blend takes it.")
        given = {key: value for key, value in combined.spec.settings.items() if key != "tasks"}
        part = replace(combined.spec, settings=given)
        self._parts += [(replace(part, settings={"dim": given["dim"]}), "combination."), (part, "auto.")]
        evaluators = self._evaluators(self.datasets, given["seed"])
        return Searched(replace(combined, spec=part), evaluators)

    def _evaluators(self, every: Iterable[str], seed: int) -> list[DevEvaluator]:
        """Of auto.tasks, or else of the job's task, or if it has none of `every` task."""
        task = self.values.get("task", {UNCHOSEN: True, "name": None})
        names = self["auto"]["tasks"] or (every if task.get(UNCHOSEN) else [task["name"]])
        nodes = (task if name == task["name"] else self._task_node(name) for name in sorted(set(names)))
        return [self._evaluator(node, seed) for node in nodes]

    def _task_node(self, name: str) -> dict[str, Any]:
        if name not in (names := self._options.names("task")):
            raise EmbedlabError(f"auto.tasks has {name!r}: {suggest(name, names)}")
        return self._node("task", name)

    def _node(self, group: str, name: str) -> dict[str, Any]:
        node: Any = OmegaConf.create(self._options.node(group, name), parent=self._config)
        return dict(OmegaConf.to_container(node, resolve=True))  # type: ignore[arg-type]

    def _evaluator(self, node: Mapping[str, Any], seed: int | None = None) -> DevEvaluator:
        task = self.task(node)
        seeded = {"seed": seed} if seed is not None and "seed" in task.spec.settings else {}
        return DevEvaluator(TaskRecipe(task.spec.updated(seeded), task.origin))

    def _origin(self, node: Mapping[str, Any], kind: type[Task]) -> Origin:
        needed = kind.needed_files or [kind.file_keys[:1] or ("path",)]
        name, first, data_dir = node["name"], needed[0][0], self.workspace.data_dir
        layout = {key: node[key] for key in kind.layout_rules if node.get(key) not in (None, "auto")}
        files = {key: self.path(node.get(key)) for key in kind.file_keys}
        if any(files.values()):
            if not any(all(map(files.get, keys)) for keys in needed):
                lacking = " and ".join(f"task.{key}" for key in needed[-1] if not files[key])
                raise EmbedlabError(f"Your own task data needs {lacking} too.")
            if node.get("dataset"):
                raise EmbedlabError(f"Give either task.dataset or task.{first}, not both.")
            spares_corpus = task_is_corpus(self.values) and self["hold_out"] is not False
            return Origin(name, None, files, node.get("encoding", "utf-8"), layout, data_dir, spares_corpus)
        if layout:
            raise EmbedlabError(f"task.{min(layout)} is for your own files: give task.{first}.")
        dataset = node.get("dataset") or self.datasets.get(name) or kind.usual_dataset
        if dataset or not (kind.kinds or {"dataset", first} & node.keys()):
            return Origin(name, dataset, data_dir=data_dir)
        if name in self["data"]["datasets"]:
            raise EmbedlabError(
                f"task={name} on your own corpus or vectors needs labels: choose data=open, give "
                f"task.{first}, or ask for the model-labelled data=sample."
            )
        options = self._options
        presets = [
            f"data={data}" for data in options.names("data") if name in options.node("data", data)["datasets"]
        ]
        advice = f"{' or '.join(presets)} has it" if presets else f"set task.dataset or task.{first}"
        raise EmbedlabError(f"data={self['data']['name']} has no data for task={name}: {advice}.")
