"""The steps of the tagger and of CSLM, against those of an earlier commit of this clone.

Each side is a whole command, whose speed is the mean over the points of its training curve but the first.
"""

import csv
import shutil
import sys
from itertools import islice
from pathlib import Path
from statistics import harmonic_mean

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.peers import kept_vectors
from benchmarks.processes import execute
from embedlab.system.files import read_json
from embedlab.training.module import cpu_has_bfloat16

_SENTENCES = 60_000  # of the corpus, for CSLM


def compare(setup: Setup) -> None:
    archive = ["git", "-C", Path(__file__).parents[1], "archive", setup.release, "src", "conf"]
    execute(setup, archive, write="release.tar")
    shutil.unpack_archive(setup.folder / "release.tar", setup.folder / "release")
    kept_vectors(setup, "cbow", 1).save(setup.folder / "vectors.bin")
    with setup.text.open(encoding="utf-8") as lines:
        (setup.folder / "start.txt").write_text("".join(islice(lines, _SENTENCES)), encoding="utf-8")
    tagger = ["embedding=file", "embedding.path=vectors.bin", "task=pos", f"task.dataset={setup.tags}"]
    commands = {
        "tagger": ["evaluate", *tagger, f"tagger.epochs={setup.epochs or 4}"],
        "cslm": ["train", "model=cslm", "corpus.path=start.txt", f"dim={setup.dim}", "min_count=3"],
    }
    table.title("steps, for a million tokens", "embedlab", setup.release[:14], "faster by")
    for name, command in commands.items():
        for title, precision in ("float32", "32-true"), ("bfloat16", None):
            if not (precision or cpu_has_bfloat16()):
                table.row(f"{name}, {title}", "not measured: this CPU has no bfloat16")
                continue
            flags = ["effort=classic"]
            if precision:
                flags.append(f"+trainer.precision={precision}")
            runs = [
                (_run(setup, [*command, *flags]), _run(setup, command, is_release=True))
                for _ in range(setup.repeats)
            ]
            ours, theirs = zip(*runs, strict=True)
            table.times(f"{name}, {title}", *([seconds for seconds, _ in side] for side in (ours, theirs)))
            quality = "dev accuracy" if name == "tagger" else "perplexity"
            table.row(f"{name}, {title}, {quality}", f"{ours[0][1]:.1f}", f"{theirs[0][1]:.1f}")


def _run(setup: Setup, arguments: list[str], *, is_release: bool = False) -> tuple[float, float]:
    """The seconds for a million tokens, and the dev score or the perplexity."""
    for name in "steps", "job":
        shutil.rmtree(setup.folder / name, ignore_errors=True)
    path = f"sys.path.insert(0, {str(setup.folder / 'release/src')!r}); " if is_release else ""
    program = f"import runpy, sys; {path}runpy.run_module('embedlab', run_name='__main__')"
    common = [
        "data=open",
        f"data_dir={setup.data_dir}",
        f"threads={setup.threads}",
        "store=steps",
        "logger=csv",
    ]
    execute(setup, [sys.executable, "-c", program, *arguments, *common, "hydra.run.dir=job"])
    with (setup.folder / "job/metrics.csv").open(newline="") as file:
        values = [(row["name"], float(row["value"])) for row in csv.DictReader(file)]
    speeds = [value for name, value in values if name.endswith("_per_second")]
    quality = (
        dict(values).get("perplexity") or read_json(setup.folder / "job/result.json")["details"]["dev_score"]
    )
    return 1e6 / harmonic_mean(speeds[1:]), quality
