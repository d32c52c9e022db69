"""The user's flags for Lightning's Trainer. Importing this module imports no torch."""

import copy
import inspect
from collections.abc import Mapping
from datetime import timedelta
from pathlib import PurePath
from typing import Any

from embedlab import settings
from embedlab.component import ComponentSpec, canonical
from embedlab.errors import EmbedlabError

Flags = Mapping[str, Any]

# Flags and callbacks that are known not to change a result, and so stay out of store keys.
_NEUTRAL = """benchmark default_root_dir detect_anomaly deterministic enable_autolog_hparams
    enable_checkpointing enable_model_summary enable_progress_bar inference_mode log_every_n_steps
    num_sanity_val_steps precision profiler""".split()
_NEUTRAL_CALLBACKS = """DeviceStatsMonitor LearningRateMonitor ModelCheckpoint ModelSummary
    OnExceptionCheckpoint RichModelSummary RichProgressBar TQDMProgressBar ThroughputMonitor""".split()
_COUNTING_STEPS = "fast_dev_run limit_train_batches max_steps min_steps val_check_interval".split()
_REASONS = {
    "the modules make their updates themselves (manual optimisation)": """accumulate_grad_batches
        gradient_clip_algorithm gradient_clip_val GradientAccumulationScheduler LearningRateFinder
        StochasticWeightAveraging""",
    "the modules make their batches themselves, afresh for each epoch": """overfit_batches
        reload_dataloaders_every_n_epochs use_distributed_sampler BatchSizeFinder""",
    "trainer=ddp sets up the processes, on one machine": "num_nodes plugins strategy sync_batchnorm",
    "Lightning's test and predict loops are not run": "limit_predict_batches limit_test_batches",
    "curves go where the top-level logger setting sends them": "barebones logger model_registry",
}
_REFUSED = {name: reason for reason, names in _REASONS.items() for name in names.split()}
_RULES = {
    "limit_train_batches": settings.POSITIVE,
    "log_every_n_steps": settings.COUNT,
    "max_epochs": settings.COUNT,  # the learning rate's schedule needs an end
    "max_steps": settings.Rule(lambda x: x == -1 or settings.COUNT.holds(x), "a whole number above 0, or -1"),
    # The others would change the type of the weights, or need Lightning to scale the gradients.
    "precision": settings.Rule(lambda x: str(x) in ("32", "32-true", "bf16-mixed"), "32-true or bf16-mixed"),
}


def shaping(flags: Flags) -> dict[str, Any]:
    """The flags that may change a result, as plain data for a store key."""
    callbacks = [item for item in _callbacks(flags) if _lightning_name(item) not in _NEUTRAL_CALLBACKS]
    chosen = _given({**flags, "callbacks": callbacks or None})
    # Not `canonical`: a limit of 1 is one batch, and one of 1.0 is all of them.
    return {
        name: _plain(value) for name, value in chosen.items() if name not in _NEUTRAL and value is not False
    }


def counts_steps(flags: Flags) -> bool:
    """Whether a flag counts steps. Their size must then not follow `threads`, which no store key holds."""
    return any(flags.get(name) for name in _COUNTING_STEPS)


def check(flags: Flags) -> None:
    """Refuse a flag that Lightning does not have, or that cannot work here."""
    if not flags:
        return
    known = inspect.signature(ComponentSpec("trainer", "pytorch_lightning.Trainer").load()).parameters
    if unknown := flags.keys() - known.keys():
        raise settings.unknown(f"trainer.{min(unknown)}", [f"trainer.{flag}" for flag in (*known, "kernels")])
    changed = {
        name: f"trainer.{name}" for name, value in _given(flags).items() if value != known[name].default
    }
    callbacks = {name: f"The callback {name}" for name in map(_lightning_name, _callbacks(flags))}
    for name, subject in (changed | callbacks).items():
        if name in _REFUSED:
            raise EmbedlabError(f"{subject} cannot work here, since {_REFUSED[name]}: leave it out.")
    settings.check(_given(flags), _RULES, "trainer.")
    base = ComponentSpec("trainer", "pytorch_lightning.Callback").load()
    for item in options(flags)["callbacks"]:
        if not isinstance(item, base):
            raise EmbedlabError(f"trainer.callbacks holds {item!r}: give each callback's class as _target_.")


def options(flags: Flags) -> dict[str, Any]:
    """The flags as Trainer's arguments. Objects are made anew, so that no state passes between fits."""
    chosen = _given({**flags, "callbacks": _callbacks(flags)})
    return {name: _built(value, f"trainer.{name}") for name, value in chosen.items() if name not in _REFUSED}


def _given(flags: Flags) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _callbacks(flags: Flags) -> list[Any]:
    """The user's callbacks, whether they came as a list, by name, or as a single one."""
    given = flags.get("callbacks") or []
    if isinstance(given, Mapping) and "_target_" not in given:
        given = list(given.values())
    if not isinstance(given, list | tuple):
        given = [given]
    return [item for item in given if item is not None]


def _target(item: Any) -> str:
    """The dotted name of an object's class, or the `_target_` of a config."""
    if isinstance(item, Mapping):  # most examples name Lightning's other package, which has the same classes
        return str(item.get("_target_")).replace("lightning.pytorch.", "pytorch_lightning.")
    return f"{type(item).__module__}.{type(item).__qualname__}"


def _lightning_name(callback: Any) -> str:
    """The name of the callback's class if that is one of Lightning's, and else the empty string."""
    target = _target(callback)
    return target.rpartition(".")[2] if target.startswith("pytorch_lightning.") else ""


def _plain(value: Any, nested: bool = False) -> Any:
    """The value as plain data. An object becomes its class and attributes, and one within it its name."""
    if isinstance(value, Mapping):
        return {str(name): _plain(item, nested) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, nested) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PurePath | timedelta):
        return str(value)
    if nested or inspect.isroutine(value):
        return getattr(value, "__qualname__", _target(value))
    return {"_target_": _target(value), **canonical(_plain(getattr(value, "__dict__", {}), nested=True))}


def _built(value: Any, key: str) -> Any:
    """A copy of a flag's value, in which each config with a `_target_` has become that object."""
    if isinstance(value, list | tuple):
        return [_built(item, key) for item in value]
    try:
        if not isinstance(value, Mapping):
            return copy.deepcopy(value)
        arguments = {name: _built(item, key) for name, item in value.items() if name != "_target_"}
        return ComponentSpec(key, _target(value), arguments).build() if "_target_" in value else arguments
    except EmbedlabError:
        raise
    except Exception as error:  # whatever the class raises at its arguments
        raise EmbedlabError(f"{key} cannot make a new {_target(value)}: {str(error).rstrip('.')}.") from error
