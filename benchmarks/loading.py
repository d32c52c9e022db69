"""Loading a large vector file, as text and as binary, against gensim.

The second time, we open the store's entry, and gensim maps a copy that it has saved in its own format.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.processes import execute
from embedlab import EmbedlabError

_DIM = 300
_DISTINCT = 10_007  # rows, which then repeat under other words


def compare(setup: Setup) -> None:
    def load(tool: str) -> dict[str, Any]:
        process = execute(setup, [sys.executable, Path(__file__).with_name("load_vectors.py"), tool, path])
        return {**json.loads((setup.folder / "stdout").read_text()), "peak_bytes": process.peak_bytes}

    for suffix in "vec", "bin":
        path = setup.folder / f"large.{suffix}"
        _write(path, 2)
        load("embedlab")  # compiles
        _write(path, setup.rows)
        repeats = []
        for _ in range(setup.repeats):
            shutil.rmtree(setup.folder / "store")
            repeats.append([load(tool) for tool in ("gensim", "embedlab", "gensim-again", "embedlab")])
        path.unlink()
        theirs, first, theirs_again, again = zip(*repeats, strict=True)
        if len({run["digest"] for runs in repeats for run in runs}) > 1:
            raise EmbedlabError(f"embedlab and gensim read {path.name} differently.")

        table.title(f"loading .{suffix}, {setup.rows:,} x {_DIM}", "embedlab", "gensim", "faster by")
        for name, sides in ("first time", (first, theirs)), ("second time", (again, theirs_again)):
            table.times(name, *([run["seconds"] for run in side] for side in sides))
        table.megabytes("peak memory", *(max(run["peak_bytes"] for run in side) for side in (first, theirs)))
        table.megabytes("the matrix", *[4 * setup.rows * _DIM] * 2)


def _write(path: Path, rows: int) -> None:
    """Write a file of random vectors. As text it has four decimals, as fastText's published vectors have."""
    values = np.random.default_rng(0).normal(0, 0.1, (min(rows, _DISTINCT), _DIM)).astype("<f4")
    text = path.suffix == ".vec"
    tails = [
        " ".join(map("{:.4f}".format, row.tolist())).encode() if text else row.tobytes() for row in values
    ]
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (rows, _DIM))
        file.writelines(b"word%d %b\n" % (row, tails[row % _DISTINCT]) for row in range(rows))
