"""The default number of threads against one, while other programs keep the cores busy."""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.processes import execute
from embedlab.system.files import read_json

_SOURCES = "export embedding=custom embedding.sources=[random,svd] export=a.bin"
# On the offline sample, as a new user runs them.
_COMMANDS = {
    "cslm": "train model=cslm model.epochs=1",
    "glove": "train model=glove",
    "tagger": "evaluate embedding=random task=pos",
    "autoencoder": f"{_SOURCES} combination=autoencoder",
    "joblib": "evaluate -m embedding=random task=pos floor=false hydra/launcher=joblib",
}
_SPINNING = ["env", "GOMP_SPINCOUNT=300000"]  # OpenMP's own default


def compare(setup: Setup) -> None:
    """Print training times, without imports. On an idle machine the other side is threads that spin."""
    ready, store = setup.folder / "ready", setup.folder / "store"
    embedlab = [sys.executable, "-m", "embedlab"]
    execute(setup, [*embedlab, *_COMMANDS["glove"].split(), "logger=none"])  # compiles its kernels
    execute(setup, [*embedlab, *_SOURCES.split(), "logger=none", f"store={ready}"])

    def seconds(command: str, *settings: str, before: Sequence[str] = ()) -> float:
        shutil.rmtree(store, ignore_errors=True)
        old = set(shutil.copytree(ready, store).glob("*/*/manifest.json"))
        execute(setup, [*before, *embedlab, *command.split(), *settings, "logger=none", f"store={store}"])
        new = set(store.glob("*/*/manifest.json")) - old
        return float(sum(read_json(path)["facts"]["seconds"] for path in new))

    for loops in dict.fromkeys([0, (setup.threads + 1) // 2, 2 * setup.threads]):
        table.title(
            f"beside {loops} busy loops", "threads=1" if loops else "all, spinning", "default", "takes"
        )
        with _busy(loops):
            for name, command in _COMMANDS.items():
                fixed = f"threads={1 if loops else setup.threads}"
                runs = [
                    (seconds(command, fixed, before=() if loops else _SPINNING), seconds(command))
                    for _ in range(setup.repeats)
                ]
                table.times(name, *zip(*runs, strict=True))


@contextmanager
def _busy(loops: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(loops):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]))
            stack.callback(process.kill)
        yield
