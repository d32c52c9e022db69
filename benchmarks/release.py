"""Whole commands against those of an earlier commit of this clone, each from an empty store."""

import shutil
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks import table, texts
from benchmarks.inputs import Setup
from benchmarks.processes import execute
from embedlab.system.files import read_json
from embedlab.training.module import cpu_has_bfloat16

_MODELS = "cbow", "skipgram", "glove", "cslm", "deps"
_WARM_UP = ["task=ner,analogy", "tagger.epochs=1", *(f"models.{model}.epochs=1" for model in _MODELS)]
_STUDY = ["study", "hydra.sweep.dir=study"]


def study(setup: Setup) -> None:
    """The study of the offline sample. A CPU with bfloat16 also runs both sides in float32, as others do."""
    sides = _sides(setup)
    for source in sides:  # which compiles the kernels
        _seconds(setup, source, [*_STUDY, *_WARM_UP])

    precisions: dict[str, list[str]] = {"float32": []}
    if cpu_has_bfloat16():
        precisions = {"bfloat16": [], "float32": ["+trainer.precision=32-true"]}
    table.title("the study of the sample", setup.release[:14], "embedlab", "takes")
    for name, flags in precisions.items():
        runs = [[_seconds(setup, side, [*_STUDY, *flags]) for side in sides] for _ in range(setup.repeats)]
        table.times(name, *zip(*runs, strict=True))


def raw_text(setup: Setup) -> None:
    """From raw text to token ids: the time that a command takes on all the text, beyond that on its start."""
    sides, start = _sides(setup), setup.folder / "start.txt"
    with setup.raw_text.open(encoding="utf-8") as file:
        start.write_text("".join(islice(file, 500)), "utf-8")
    command = ["export", "embedding=random", "dim=1", "export=random.vec", "unknown=zero"]

    def seconds(source: Path) -> float:
        short, long = (
            _seconds(setup, source, [*command, *_common(setup, text)]) for text in (start, setup.raw_text)
        )
        return long - short

    runs = [[seconds(side) for side in sides] for _ in range(1 + setup.repeats)]
    before, now = zip(*runs[1:], strict=True)  # the first run compiles the kernels
    table.title("raw text", "embedlab", setup.release[:14], "faster by")
    table.times("to token ids", now, before)


def distilling(setup: Setup) -> None:
    """`distilled` at each side's defaults, once: its time with the teacher's, and its test scores."""
    settings = [*_common(setup, setup.corpus), f"teacher={setup.teacher}", f"dim={setup.dim}"]
    bench = texts.workbench(setup)
    seconds, embeddings = [], []
    for number, source in enumerate(reversed(_sides(setup))):
        export = setup.folder / f"distilled-{number}.safetensors"
        _seconds(setup, source, ["train", "model=distilled", *settings, f"export={export}"])
        (manifest,) = setup.folder.glob("side-store/embedding/*/manifest.json")
        seconds.append([read_json(manifest)["facts"]["seconds"]])
        embeddings.append(bench.load(export))
    table.title("distilled", "embedlab", setup.release[:14], "faster by")
    table.times("training", *seconds)
    tasks: dict[str, Any] = {title: (task, {}) for title, task in texts.WORDS.items()} | texts.TEXTS
    for title, (task, data) in tasks.items():
        table.row(title, *(table.mean([bench.evaluate(one, task, **data).score]) for one in embeddings))


def _sides(setup: Setup) -> tuple[Path, Path]:
    """The source folders of the release and of this clone."""
    archive = ["git", "-C", Path(__file__).parents[1], "archive", setup.release, "src", "conf"]
    execute(setup, archive, write="release.tar")
    shutil.unpack_archive(setup.folder / "release.tar", setup.folder / "release")
    return setup.folder / "release/src", Path(__file__).parents[1] / "src"


def _common(setup: Setup, corpus: Path) -> list[str]:
    return [
        f"corpus.path={corpus}",
        f"min_count={setup.min_count}",
        f"threads={setup.threads}",
        "logger=none",
    ]


def _seconds(setup: Setup, source: Path, arguments: Sequence[str]) -> float:
    """The time of a command from an empty store, by the package in that folder."""
    for name in "side-store", "study":
        shutil.rmtree(setup.folder / name, ignore_errors=True)
    program = f"import runpy, sys; sys.path.insert(0, {str(source)!r}); runpy.run_module('embedlab')"
    return execute(setup, [sys.executable, "-c", program, *arguments, "store=side-store"]).seconds
