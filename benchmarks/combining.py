"""The peak memory of a whole command that combines three stored sources, by each combination."""

import shutil
import sys

import numpy as np

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.processes import execute
from embedlab import Embedding

_COMBINATIONS = "concat", "pca", "average", "gcca", "blend", "autoencoder"


def compare(setup: Setup) -> None:
    """Print each combination's peak. The sources have a quarter of --rows words, in different orders."""
    size = setup.rows // 4
    random = np.random.default_rng(0)
    for name in "abc":
        words = [f"word{number}" for number in random.permutation(size)]
        Embedding(words, random.standard_normal((size, setup.dim), np.float32)).save(
            setup.folder / f"{name}.bin"
        )
    command = [
        sys.executable,
        "-m",
        "embedlab",
        "evaluate",
        "task=ws353",
        "embedding=custom",
        "store=combined",
    ]
    command += ["embedding.sources=[a.bin,b.bin,c.bin]", f"dim={setup.dim}", f"threads={setup.threads}"]
    execute(setup, [*command, "combination.weights=[1,1,2]"])  # which stores the sources

    table.title(
        f"combining {3 * size * setup.dim * 4 / 1e6:,.0f} MB of sources", "peak memory, MB", "time, s"
    )
    for name in _COMBINATIONS:
        settings = [f"combination={name}"]
        if name == "autoencoder":
            settings.append("combination.epochs=1")
        process = execute(setup, [*command, *settings])
        table.row(name, f"{process.peak_bytes / 1e6:.0f}", f"{process.seconds:.1f}")
    shutil.rmtree(setup.folder / "combined")
