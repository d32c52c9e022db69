"""A command whose answer is in the store, against `import torch`, each as a whole process."""

import sys

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.processes import execute

_RUNS_A_REPEAT = 3


def compare(setup: Setup) -> None:
    """Print both times. Under the defaults a job is an offline W&B run too, and reads its task's data."""
    common = [
        f"corpus.path={setup.text}",
        f"dim={setup.dim}",
        f"min_count={setup.min_count}",
        "store=answers",
        f"data_dir={setup.data_dir}",
        "effort=classic",
    ]
    evaluate = ["evaluate", "embedding=cbow", "models.cbow.epochs=1"]
    commands = {
        "train": ["train", "model=cbow", "model.epochs=1"],
        "evaluate, ws353": [*evaluate, "task=ws353"],
        f"evaluate, pos on {setup.tags}": [
            *evaluate,
            "task=pos",
            f"task.dataset={setup.tags}",
            "tagger.epochs=1",
        ],
    }
    table.title("an answer from the store", "import torch", "embedlab", "takes")
    for name, command in commands.items():
        sides = [sys.executable, "-c", "import torch"], [sys.executable, "-m", "embedlab", *command, *common]
        runs = (
            [execute(setup, side).seconds for side in sides]
            for _ in range(1 + _RUNS_A_REPEAT * setup.repeats)
        )
        theirs, ours = zip(*runs, strict=True)
        table.times(name, theirs[1:], ours[1:])  # the first builds the answer
