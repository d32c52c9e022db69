"""Compare how the proxy of `combination=auto` and the tagger rank the embeddings in a study's folder."""

import argparse
from functools import cache
from pathlib import Path
from statistics import fmean

from scipy.stats import spearmanr

from embedlab.component import ComponentSpec
from embedlab.config.options import Options
from embedlab.experiment.scoring import TaskRecipe
from embedlab.report.stored import stored_vectors
from embedlab.results.grid import Grid
from embedlab.results.sweeps import read_sweep
from embedlab.search.evaluators import DevEvaluator
from embedlab.store.vectors import open_embedding
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=Runtime().threads)
    args = parser.parse_args()
    grid = Grid.of(read_sweep(args.folder).runs)
    vectors = cache(stored_vectors)
    for column in (each for each in grid.columns if each.family == "Tagging"):
        rows = [row for row in grid.scored(column) if not row.is_random and vectors(row)]
        result = rows[0].cells[column].runs[0].result
        part = ComponentSpec(
            column.task, Options().node("task", column.task)["_target_"], result.details["tagger"]
        )
        origin = Origin(column.task, column.dataset, data_dir=Path(result.settings["data_dir"]))
        task = TaskRecipe(part, origin)
        # Mentions have no proxy of their own, so every task is given that of parts of speech.
        proxy = DevEvaluator(task, task.kind.proxy(Origin("pos"), task.data.items, part.settings))
        real = [fmean(run.result.details["dev_score"] for run in row.cells[column].runs) for row in rows]
        quick = [
            proxy.score(open_embedding(entry), Runtime(args.threads)) or 0
            for row in rows
            if (entry := vectors(row))
        ]
        print(f"{column.title}: Spearman {spearmanr(real, quick).statistic:.2f} on {len(rows)} embeddings")
        for row, one, other in zip(rows, real, quick, strict=True):
            print(f"  {row.name:20} tagger {one:.2f}, proxy {other:.2f}", flush=True)


if __name__ == "__main__":
    main()
