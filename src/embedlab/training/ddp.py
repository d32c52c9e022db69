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
from torch.nn.parallel import DistributedDataParallel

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


@dataclass
class Rank(LightningEnvironment):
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

    def trainer_options(self, module: Module) -> dict[str, Any]:
        """DDP averages the dense gradients. It takes sparse ones only from some modules, and not on GPUs."""
        tables = set(map(id, module.sparse_tables()))
        sparse = [name for name, weights in module.named_parameters() if id(weights) in tables]
        sparse += [f".{name}" for name in sparse]  # as its reducer names those of the top module
        DistributedDataParallel._set_params_and_buffers_to_ignore_for_model(module, sparse)
        strategy = DDPStrategy(cluster_environment=self, broadcast_buffers=False)
        return {"strategy": strategy, "devices": self.runtime.devices, "use_distributed_sampler": False}

    @contextmanager
    def joined(self) -> Iterator[None]:
        size, backend = self.runtime.devices, "nccl" if self.runtime.accelerator == "gpu" else "gloo"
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
    """Within the block, each of the other ranks does `work` on a copy of the module."""
    if not hasattr(signal, "pthread_sigmask"):
        raise EmbedlabError(
            f"Training {title} on several processes (DDP) needs a Unix system, such as Linux or macOS: use "
            "trainer=cpu or trainer=gpu, with one device."
        )
    if runtime.accelerator == "gpu" and (found := torch.cuda.device_count()) < runtime.devices:
        raise EmbedlabError(f"trainer.devices={runtime.devices}, but PyTorch finds {found} CUDA devices.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=runtime.scratch)))
        log, runtime = stack.enter_context((folder / "log").open("w+")), runtime.untracked()
        ranks = [Rank(number, runtime, folder / "meeting") for number in range(runtime.devices)]
        command = [sys.executable, "-c", _FOLLOWER.format(path=sys.path, module=__name__)]
        others: list[Any] = []
        for _ in ranks[1:]:
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            others.append(stack.enter_context(subprocess.Popen(command, **pipes, start_new_session=True)))
            stack.callback(others[-1].kill)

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
    """Another rank, which ends when rank 0 does."""
    warnings.simplefilter("ignore")
    work, rank, module, title = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_rank_zero, daemon=True).start()
    print("ready", flush=True)
    with rank.joined():
        work(rank, module, title, rank.runtime)


def _end_with_rank_zero() -> None:
    """Standard input is a pipe from rank 0, which closes when that process ends."""
    os.read(0, 1)
    os._exit(1)


def mean_of_sparse(gradient: Any) -> torch.Tensor:
    """Over all ranks, with a row once for each time that it occurs. Each rank gets the very same tensor."""
    ranks, rows, values = distributed.get_world_size(), gradient._indices()[0], gradient._values()
    sizes = _gathered(rows.new_tensor([len(rows)])).tolist()
    places = [torch.arange(size) + rank * max(sizes) for rank, size in enumerate(sizes)]
    kept = torch.cat(places).to(rows.device)
    rows, values = (
        _gathered(torch.cat([local, local.new_zeros(max(sizes) - len(local), *local.shape[1:])]))[kept]
        for local in (rows, values / ranks)
    )
    return torch.sparse_coo_tensor(rows[None], values, gradient.shape, check_invariants=False)


def _gathered(local: torch.Tensor) -> torch.Tensor:
    parts = [torch.empty_like(local) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, local)
    return torch.cat(parts)
