"""Checkpoints of a model, which are saved by the clock and when a signal asks the process to stop.

A model's batches follow from its seed and its epoch, so a place in the corpus is an epoch and a share of it.
"""

import pickle
import signal
import threading
import time
import zipfile
import zlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch

from embedlab.errors import EmbedlabError, NewerFormatError
from embedlab.system import progress
from embedlab.system.files import replacing
from embedlab.training.module import Module
from embedlab.training.monitor import Monitor

FORMAT = 1
# submitit has Slurm send SIGUSR2 before a job's time is up, and requeues the job from its handler.
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR2") if hasattr(signal, name)]


class Stopped(Exception):
    """Carries what a signal's handler raised past Lightning, which would answer it differently."""

    def __init__(self, reason: BaseException) -> None:
        self.reason = reason


class Checkpoints(pl.Callback, AbstractContextManager[None]):
    """A callback that saves checkpoints. Creating it restores the module from the last one, if there is any.

    Within its `with` block, a signal waits until a checkpoint has been saved.
    """

    def __init__(self, title: str, module: Module, monitor: Monitor) -> None:
        assert module.runtime.checkpoint
        self._title, self._module, self._monitor = title, module, monitor
        self._path = module.runtime.checkpoint
        self._handlers: dict[int, Any] = {}
        self._waiting: list[int] = []
        self._began = self._saved = time.monotonic()
        self._workers = module.runtime.threads, module.runtime.devices, module.runtime.repeatable
        self._found = read(self._path)
        if self._found and self._found["accelerator"] != module.runtime.accelerator:
            raise EmbedlabError(
                f"{title} was begun with trainer={self._found['accelerator']}: carry on with that, or "
                f"remove {self._path}."
            )
        if self._found:
            module.load_state_dict(self._found.pop("weights"))
            module.began = self._found["place"]
            module.metadata |= self._found["facts"]
            if self._found.get("workers") != self._workers:
                module.metadata["repeatable"] = False
            monitor.load_state_dict(self._found["monitor"])
            progress.note(f"{title}: carrying on from {sum(module.began) / module.epochs:.0%}")

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                handler = signal.getsignal(number)
                if handler not in (None, signal.SIG_IGN):
                    self._handlers[number] = handler

    def __exit__(self, *error: Any) -> None:
        self._restore_handlers()

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if found := self._found:
            for optimizer, state in zip(trainer.optimizers, found["optimizers"], strict=True):
                if state:
                    state = _moved(state, module.device)
                    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
            for generator, state in zip(self._module.generators(), found["generators"], strict=True):
                generator.set_state(state)
            self._found = None
        self._hold_signals()  # only now, since Lightning has just put in its handlers

    def on_train_batch_start(self, trainer: pl.Trainer, module: Any, batch: Any, index: int) -> None:
        due = time.monotonic() - self._saved >= self._module.runtime.checkpoint_seconds
        if (due or self._waiting) and trainer.is_global_zero:
            self._save(trainer, index)
            self._saved = time.monotonic()
        self._deliver_signals()

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if self._waiting and trainer.is_global_zero:  # it came during the last step
            self._save(trainer, None)
        self._deliver_signals()

    def _save(self, trainer: pl.Trainer, index: int | None) -> None:
        """Save the state before step `index` of the current epoch, or for None, at the end of training."""
        module = self._module
        seconds = module.metadata.get("earlier_seconds", 0) + time.monotonic() - self._began
        state = {
            "format": FORMAT,
            "accelerator": module.runtime.accelerator,
            "place": (module.epochs, 0.0) if index is None else (module.epoch, module.place(index)),
            "workers": self._workers,
            "weights": module.state_dict(),
            "optimizers": [optimizer.state_dict().get("state") for optimizer in trainer.optimizers],
            "generators": [generator.get_state() for generator in module.generators()],
            "monitor": self._monitor.state_dict(),
            "facts": {**module.metadata, "earlier_seconds": seconds},  # the released name of the field
        }
        try:
            with (
                replacing(self._path, self._path.with_suffix(".saving"), durable=True) as partial,
                partial.open("wb") as file,
            ):
                torch.save(state, file)
        except (OSError, RuntimeError):  # the latter is torch's word for a write that failed
            progress.warn(
                f"{self._path} cannot be written, so {self._title} goes on without it: is the disk full?"
            )

    def _hold_signals(self) -> None:
        for number in self._handlers:
            signal.signal(number, self._postpone)

    def _restore_handlers(self) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _postpone(self, number: int, frame: Any) -> None:
        if number == signal.SIGINT and number in self._waiting:  # the user will not wait
            raise Stopped(KeyboardInterrupt())
        self._waiting.append(number)

    def _deliver_signals(self) -> None:
        """Pass the waiting signals to their handlers. If those return, as submitit's do, training goes on."""
        if self._waiting:
            self._restore_handlers()
            try:
                while self._waiting:
                    signal.raise_signal(self._waiting.pop(0))
            except BaseException as reason:
                raise Stopped(reason) from None
            self._hold_signals()


def read(path: Path) -> dict[str, Any] | None:
    """The checkpoint in that file, or None if there is none or it is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # torch checks no CRC itself
                raise ValueError
        state = dict(torch.load(path, "cpu", weights_only=True))
    except FileNotFoundError:
        return None
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile, pickle.PickleError):
        progress.note(f"{path} is damaged, so training starts anew.")
        return None
    if state["format"] > FORMAT:
        raise NewerFormatError(path, in_store=True)
    return state


def _moved(states: dict[int, dict[str, Any]], device: torch.device) -> dict[int, dict[str, Any]]:
    """An optimiser's state on the device. Its own loading leaves the step count out of a graph's reach."""
    return {
        index: {name: value.to(device) if torch.is_tensor(value) else value for name, value in state.items()}
        for index, state in states.items()
    }
