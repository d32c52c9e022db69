"""Lightning's DDP, over processes on one machine.

This process is rank 0, and starts the others itself. Lightning's launcher would run the whole command
again in each of them, and so a whole sweep.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from pytorch_lightning.strategies import DDPStrategy
from torch import distributed

from embedlab.errors import EmbedlabError
from embedlab.system.runtime import Runtime
from embedlab.training.module import Module

_LOOPBACK = "lo" if sys.platform == "linux" else "lo0"
# Signals are rank 0's to answer. They are blocked before any thread starts, since Lightning puts in handlers.
_FOLLOWER = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGUSR2])
sys.path[:] = {path!r}
from {module} import follow
follow()
"""
# PyTorch 2.6 frees a group by joining its threads with the GIL held, while one of them may need the GIL to
# free the last tensors that it sent. So a group is kept until the next, when its threads have long been idle.
_last_group: list[Any] = []


class _DenseDDP(DDPStrategy):
    """DDP for the dense gradients alone. It takes sparse ones only from some modules, and not on GPUs."""

    def configure_ddp(self) -> None:
        assert isinstance(self.model, Module)
        tables = self.model.sparse_tables()
        for table in tables:  # DDP passes over a parameter that needs no gradient when it wraps the module
            table.requires_grad_(False)
        super().configure_ddp()
        for table in tables:
            table.requires_grad_(True)


@dataclass
class Rank(LightningEnvironment):
    """One of the processes that share a module's training, described as Lightning needs it."""

    number: int
    runtime: Runtime
    meeting: Path  # the file through which the ranks find each other

    def __post_init__(self) -> None:
        super().__init__()

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self.number

    def node_rank(self) -> int:
        return 0

    def trainer_options(self) -> dict[str, Any]:
        """The Trainer's arguments that make it train as this rank."""
        strategy = _DenseDDP(cluster_environment=self, broadcast_buffers=False)
        return {"strategy": strategy, "devices": self.runtime.devices, "use_distributed_sampler": False}

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Be a member of the process group within the block."""
        size = self.runtime.devices
        backend = "nccl" if self.runtime.accelerator == "gpu" else "gloo"
        for name in "GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME":
            os.environ.setdefault(name, _LOOPBACK)
        store = distributed.FileStore(str(self.meeting), size)  # type: ignore[attr-defined]
        distributed.init_process_group(backend, store=store, rank=self.number, world_size=size)
        _last_group[:] = [distributed.group.WORLD]
        try:
            yield
        finally:
            distributed.destroy_process_group()


@contextmanager
def leading(
    work: Callable[[Rank, Module, str, Runtime], Any], module: Module, title: str, runtime: Runtime
) -> Iterator[Rank]:
    """Start the other ranks, and yield rank 0. In the block, each does `work` on a copy of the module."""
    if not hasattr(signal, "pthread_sigmask"):
        raise EmbedlabError(
            f"Training {title} on several processes (DDP) needs a Unix system, such as Linux or macOS: use "
            "trainer=cpu or trainer=gpu, with one device."
        )
    if runtime.accelerator == "gpu" and torch.cuda.device_count() < runtime.devices:
        found = torch.cuda.device_count()
        raise EmbedlabError(f"trainer.devices={runtime.devices}, but PyTorch finds {found} CUDA devices.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=runtime.scratch)))
        log = stack.enter_context((folder / "log").open("w+"))
        ranks = [Rank(number, runtime.untracked(), folder / "meeting") for number in range(runtime.devices)]
        command = [sys.executable, "-c", _FOLLOWER.format(path=sys.path, module=__name__)]
        others: list[Any] = []
        for _ in ranks[1:]:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True
            )
            others.append(stack.enter_context(process))
            stack.callback(process.kill)

        def lost() -> EmbedlabError:
            last = (folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
            return EmbedlabError(
                f"A process that shared the training of {title} has ended ({last or 'it was killed'})."
            )

        for rank, other in zip(ranks[1:], others, strict=True):
            with suppress(BrokenPipeError):
                pickle.dump((work, rank, module, title), other.stdin)
                other.stdin.flush()
        if not all(other.stdout.readline() for other in others):
            raise lost()
        try:
            with ranks[0].joined():
                yield ranks[0]
        except RuntimeError:
            with suppress(subprocess.TimeoutExpired):
                if any(other.wait(2) for other in others) and "by peer" not in str(lost()):
                    raise lost() from None
            raise


def follow() -> None:
    """Run a rank other than 0, on the work that comes on standard input. It ends when rank 0 does."""
    warnings.simplefilter("ignore")
    work, rank, module, title = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_rank_zero, daemon=True).start()
    print("ready", flush=True)
    with rank.joined():
        work(rank, module, title, rank.runtime)


def _end_with_rank_zero() -> None:
    """Exit once standard input closes. It is a pipe from rank 0, and so closes when that process ends."""
    os.read(0, 1)
    os._exit(1)


def mean_of_sparse(gradient: Any) -> torch.Tensor:
    """The mean of a sparse gradient over all ranks. Each rank gets the very same tensor."""
    gradient = gradient.coalesce()
    rows, values = gradient.indices()[0], gradient.values() / distributed.get_world_size()
    sizes = [int(size) for size in _gathered(rows.new_tensor([len(rows)]))]
    rows, values = _concatenated(rows, sizes), _concatenated(values, sizes)
    return torch.sparse_coo_tensor(rows[None], values, gradient.shape, check_invariants=False)


def _concatenated(local: torch.Tensor, sizes: list[int]) -> torch.Tensor:
    """The tensors of all ranks, end to end, given their lengths. They travel padded to the longest."""
    padding = local.new_zeros(max(sizes) - len(local), *local.shape[1:])
    parts = _gathered(torch.cat([local, padding]))
    return torch.cat([part[:size] for part, size in zip(parts, sizes, strict=True)])


def _gathered(local: torch.Tensor) -> list[torch.Tensor]:
    """The tensor of each rank. All must have one shape."""
    parts = [torch.empty_like(local) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, local)
    return parts
