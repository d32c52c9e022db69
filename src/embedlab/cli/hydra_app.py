"""Handing a command to Hydra."""

import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import ConfigCompositionException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import InterpolationResolutionError

from embedlab.cli import conf, faults, launchers, sweep
from embedlab.cli.arguments import key_of, prepare, values_of
from embedlab.cli.context import LAUNCH, Context
from embedlab.cli.plan import Plan
from embedlab.cli.translate import resolve
from embedlab.errors import EmbedlabError, suggest
from embedlab.guard import record
from embedlab.results import job_files


def run(command: str, arguments: Sequence[str], *, last: bool = True, typed: Sequence[str] = ()) -> None:
    """For a stage of a study, `last` is false if another will follow, and `typed` is the study's command."""
    _register()
    sweep.typed[:] = typed or [command, *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises an error, rather than print it in its own way
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    # Hydra's parser takes the overrides only if no flag stands between them.
    mode = ["-m"] if {"-m", "--multirun"} & set(arguments) else []
    rest = _overrides(arguments, sweep=bool(mode))
    if not mode and not any(argument.startswith("-") for argument in rest):
        # A bad value is then refused before Hydra makes a folder. ${hydra:...} is known only inside the job.
        with suppress(InterpolationResolutionError):
            compose(command, rest)
    launcher = launchers.launcher_of(rest)
    if launcher in launchers.EXTRAS and not (mode or any(argument.startswith("-") for argument in rest)):
        raise EmbedlabError(f"hydra/launcher={launcher} runs the jobs of a sweep: add -m.")
    sys.argv = [f"embedlab {command}", *mode, *(launchers.arrange(rest) if mode else rest)]
    try:
        with launchers.supervising(launcher, sweep.folders):
            hydra.main(str(conf.FOLDER), command, version_base="1.3")(_job)()
    except sweep.Refused as refusal:
        raise _reworded(refusal.error, command) from None
    except ConfigCompositionException as error:
        raise _reworded(error, command) from None
    except launchers.LostJobError as error:
        sweep.losses.append(str(error))
    if last and sweep.folders and not sweep.summarise(sweep.folders.pop()):
        sys.exit(1)


def check_stages(command: str, stages: Sequence[Sequence[str]]) -> None:
    """Check several sweeps as the one launch that they are, before the first starts."""
    plan = Plan()
    with _composing(command):
        loader = GlobalHydra.instance().config_loader()
        for stage in stages:
            plan.add_sweep(
                loader.load_configuration(command, _overrides(stage, sweep=True), RunMode.MULTIRUN)
            )
    plan.check()


def compose(command: str, overrides: Sequence[str]) -> dict[str, Any]:
    """The checked settings of one job, without running it."""
    with _composing(command):
        return resolve(hydra.compose(command, prepare(overrides)))


@contextmanager
def _composing(command: str) -> Iterator[None]:
    _register()
    state = GlobalHydra.instance()  # the caller may be a Hydra application too
    theirs, state.hydra = state.hydra, None
    try:
        with hydra.initialize_config_dir(str(conf.FOLDER), version_base="1.3"):
            yield
    except ConfigCompositionException as error:
        raise _reworded(error, command) from None
    finally:
        GlobalHydra.instance().hydra = theirs


def _overrides(arguments: Sequence[str], *, sweep: bool) -> list[str]:
    rest = prepare([a for a in arguments if a not in ("-m", "--multirun")], sweep=sweep)
    _check_file_is_used(rest)
    return _for_swept_groups(rest + _for_auto(rest))


def _check_file_is_used(arguments: Sequence[str]) -> None:
    """In a sweep, the other embeddings pass over the path."""
    given = {key_of(argument): argument for argument in arguments}
    chosen = values_of(given["embedding"]) if "embedding" in given else []
    if "embedding.path" in given and "file" not in chosen:
        raise EmbedlabError(
            "embedding.path needs embedding=file. To combine a file with others, write embedding=custom "
            "'embedding.sources=[glove,my.vec]'."
        )


def _for_swept_groups(arguments: Sequence[str]) -> list[str]:
    """Hydra checks a sweep's keys against each group's default, which may lack what all its choices have."""
    swept = {
        key_of(argument): names
        for argument in arguments
        if key_of(argument) in ("combination", "task", "model") and (names := values_of(argument))[1:]
    }

    def forced(argument: str) -> str:
        group, _, key = key_of(argument).partition(".")
        owned = key and group in swept and all(key in conf.option(group, name) for name in swept[group])
        return f"++{argument}" if owned else argument

    return list(map(forced, arguments))


def _for_auto(arguments: Sequence[str]) -> list[str]:
    """What one job cannot know: all the sweep's tasks, and that it is to be compared with a search."""
    given = {key_of(argument): argument for argument in arguments if "=" in argument}
    if "combination" not in given or "auto" not in values_of(given["combination"]):
        return []
    tasks = values_of(given["task"]) if "task" in given else []
    if tasks[1:] and (own := [key for key in given if key.startswith("task.")]):
        raise EmbedlabError(
            f"With {own[0]}, auto takes one task=, and others in auto.tasks. data.datasets.ner and the like "
            "choose the data sets of several."
        )
    added = {"hold_out": "true", **({"auto.tasks": f"[{','.join(tasks)}]"} if tasks else {})}
    return [f"{key}={value}" for key, value in added.items() if key not in given]


def _job(config: DictConfig) -> None:
    context = Context()
    for path in context.hydra_files:
        record.note(path)
    with launchers.working(context) if context.launch != LAUNCH else nullcontext(True) as may_start:
        if may_start:
            if not sys.warnoptions:
                warnings.simplefilter("ignore")
            _attempt(config, context)


def _attempt(config: DictConfig, context: Context) -> None:
    job_files.clear(context.folder)
    try:
        if context.in_sweep:
            sweep.record_start(context)
        settings = resolve(config)
        from embedlab.cli import jobs  # only now, so that a fault in the settings is reported at once

        getattr(jobs, context.command)(settings, context)
        sweep.record_success(context)
    except Exception as error:
        if not context.in_sweep or isinstance(error, BrokenPipeError):
            faults.stop(error)  # here, since Hydra would add a line of its own
        sweep.record_failure(context, error)


@cache
def _register() -> None:
    """A file under model/ or baseline/ becomes a choice of `embedding` and an entry of `models`."""
    OmegaConf.register_new_resolver(
        "launch", lambda launch=LAUNCH: launch
    )  # by value, for a launcher's processes
    OmegaConf.register_new_resolver("by_preset", _sized)
    store, models = ConfigStore.instance(), conf.learners()
    store.store("all_models", {"models": {name: conf.option(group, name) for name, group in models.items()}})
    for name in conf.lone_sources():
        store.store(name, {"name": name, "sources": [name]}, group="embedding")


def _sized(values: Mapping[str, Any], *, _parent_: DictConfig, _root_: DictConfig) -> Any:
    """The sample's reduced settings are for its corpus, and the tagger's for its labels too.

    The tagger's must not depend on which embedding is chosen, or a sweep would not be fair.
    """
    preset, embedding = _root_.data.name, _root_.get("embedding")
    if embedding is None:
        own = False
    elif _parent_ is _root_.tagger:
        own = embedding.path or _root_.task.get("train")
    else:
        own = not {"random", *conf.learners()} & set(embedding.get("sources") or [])
    if preset not in values or (preset == "sample" and (own or _root_.corpus.path)):
        preset = "open"
    return values[preset]


def _reworded(error: Exception, command: str) -> Exception:
    """For a key that does not exist, Hydra's advice is to add it with +, which would do nothing."""
    if sentence := faults.explain(error) if isinstance(error, MissingConfigException) else None:
        return EmbedlabError(sentence)
    unknown = re.match(r"Could not override '([^']+)'", str(error))
    if not unknown:
        return error
    key = unknown[1]
    group = key.partition(".")[0]
    if group == "combination" and key.partition(".")[2] in ("tasks", "seconds", "trials", "stand_in"):
        return EmbedlabError(f"There is no setting {key}: did you mean auto.{key.partition('.')[2]}?")
    if command not in ("train", "parse") and group == "model":
        return EmbedlabError(
            f"Only `train` takes {key}: here, write embedding=glove or models.glove.epochs=5."
        )
    if command == "parse" and group in ("model", "models", "embedding", "combination", "task", "tagger"):
        return EmbedlabError(f"`parse` does not take {key}.")
    if command == "train" and group in ("models", "embedding"):
        return EmbedlabError(f"`train` does not take {key}: write model=glove or model.epochs=5.")
    keys, owners = set(_keys(compose(command, []))), []
    for path in sorted(conf.FOLDER.glob("*/*.yaml")):
        if path.parent.name == group and group in keys:
            keys |= (own := set(_keys({group: conf.option(group, path.stem)})))
            owners += [path.stem] * (key in own)
    if owners:
        return EmbedlabError(
            f"A chosen {group} has no setting {key}: only {group}={','.join(owners)} take it."
        )
    return EmbedlabError(f"There is no setting {key}: {suggest(key, keys)}")


def _keys(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _keys(value, f"{prefix}{name}.")
        if name not in ("name", "_target_") and not (prefix and isinstance(value, Mapping)):
            yield prefix + name
