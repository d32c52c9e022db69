"""The whole of `embedlab study` on the offline sample, against that of an earlier commit of this clone."""

import shutil
import sys
from pathlib import Path

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.processes import execute
from embedlab.training.module import cpu_has_bfloat16

_MODELS = "cbow", "skipgram", "glove", "cslm", "deps"
_WARM_UP = ["task=ner,analogy", "tagger.epochs=1", *(f"models.{model}.epochs=1" for model in _MODELS)]


def compare(setup: Setup) -> None:
    """A CPU with bfloat16 also runs both sides in float32, which is what any other CPU does."""
    archive = ["git", "-C", Path(__file__).parents[1], "archive", setup.release, "src", "conf"]
    execute(setup, archive, write="release.tar")
    shutil.unpack_archive(setup.folder / "release.tar", setup.folder / "release")
    sides = setup.folder / "release/src", Path(__file__).parents[1] / "src"
    for source in sides:  # which compiles the kernels
        _seconds(setup, source, _WARM_UP)

    precisions: dict[str, list[str]] = {"float32": []}
    if cpu_has_bfloat16():
        precisions = {"bfloat16": [], "float32": ["+trainer.precision=32-true"]}
    table.title("the study of the sample", setup.release[:14], "embedlab", "takes")
    for name, flags in precisions.items():
        runs = [[_seconds(setup, source, flags) for source in sides] for _ in range(setup.repeats)]
        table.times(name, *zip(*runs, strict=True))


def _seconds(setup: Setup, source: Path, settings: list[str]) -> float:
    """The time of a study from an empty store, by the package in that folder."""
    for name in "study-store", "study":
        shutil.rmtree(setup.folder / name, ignore_errors=True)
    program = f"import runpy, sys; sys.path.insert(0, {str(source)!r}); runpy.run_module('embedlab')"
    folders = ["store=study-store", "hydra.sweep.dir=study"]
    return execute(setup, [sys.executable, "-c", program, "study", *folders, *settings]).seconds
