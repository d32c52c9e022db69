"""Time, memory and disk for a corpus and for one ten times as long, with the same vocabulary.

The long corpus is the short one ten times over. That would add no co-occurrence, so GloVe gets random text
whose words follow Zipf's law, of the same two lengths.
"""

import math
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from benchmarks import table, trainers
from benchmarks.inputs import Setup
from embedlab.experiment.workspace import Workspace
from embedlab.formats.paths import find_files

_TIMES = 10
_SENTENCE = 25  # words


def compare(setup: Setup, model: str) -> None:
    trainers.warm_up(setup, model)
    metadata = setup.text_entry.metadata
    folder = setup.folder / "scaled"
    runs, disks = [], []
    for times in 1, _TIMES:
        folder.mkdir()
        if model == "glove":
            _write_zipf(folder / "zipf.txt", metadata["words"], times * metadata["size"])
        else:
            files = find_files(setup.corpus if model == "deps" else setup.text)
            for number, file in enumerate(files * times):
                shutil.copyfile(file, folder / f"{number:06}")
        scaled = replace(setup, min_count=1 if model == "glove" else times * setup.min_count)
        shutil.rmtree(setup.folder / "store", ignore_errors=True)
        with _disk_used(setup.folder) as used:
            runs.append(trainers.embedlab(replace(scaled, epochs=setup.epochs or 1), model, 1, corpus=folder))
        disks.append(max(used))
        shutil.rmtree(folder)

    def row(name: str, short: float, long: float, form: str = ",.0f") -> None:
        table.row(name, f"{short:{form}}", f"{long:{form}}", f"{long / short:.2f}x" if short > 0 else "-")

    text = "Zipf text" if model == "glove" else "the corpus"
    table.title(f"{model} on {text}, {setup.epochs or 1} epochs", "short", "long", "ratio")
    records = [run.embedding.provenance for run in runs]
    row("tokens", *(record["corpus"]["size"] for record in records))
    for name in "words", "contexts", "cells":
        if name in records[0]:
            row(name, *(record[name] for record in records))
    for part in runs[0].seconds:
        row(f"{part}, s", runs[0].seconds[part], runs[1].seconds[part], ".1f")
    row("peak memory, MB", runs[0].peak_bytes / 1e6, runs[1].peak_bytes / 1e6)
    row("peak disk, MB", disks[0] / 1e6, disks[1] / 1e6)


def billion(setup: Setup, tokens: int) -> None:
    """An epoch of `skipgram`, and then one of `joint`, on the raw text repeated to so many tokens.

    The first command also reads the text. `min_count` grows with the repeats, which keeps the vocabulary.
    """
    once = replace(setup.recipe, path=str(setup.raw_text)).entry(Workspace(setup.kept, setup.folder))
    times = math.ceil(tokens / once.metadata["size"])
    text = setup.folder / "repeated.txt"
    with text.open("wb") as file:
        file.writelines(repeat(setup.raw_text.read_bytes(), times))
    scaled = replace(setup, min_count=times * setup.min_count, epochs=1)
    size = f"{times * once.metadata['size']:,} tokens, {text.stat().st_size / 1e9:.1f} GB"
    for model in "skipgram", "joint":
        trainers.warm_up(setup, model)
    shutil.rmtree(setup.folder / "store", ignore_errors=True)
    table.title(size, "training, s", "process, s", "memory, MB", "disk, MB", *setup.tasks)
    with _disk_used(setup.folder) as used:
        for model in "skipgram", "joint":
            run = trainers.embedlab(scaled, model, 1, fresh=False, corpus=text)
            seconds = (f"{run.seconds[part]:.0f}" for part in ("training loop", "whole process"))
            sizes = (f"{peak / 1e6:.0f}" for peak in (run.peak_bytes, max(used)))
            scores = ([task.evaluate(run.embedding, setup.runtime).score] for task in setup.tasks.values())
            table.row(model, *seconds, *sizes, *map(table.mean, scores))
    text.unlink()


def cores(setup: Setup, model: str) -> None:
    trainers.warm_up(setup, model)
    counts = sorted({2**power for power in range(setup.threads.bit_length())} | {setup.threads})
    epochs = setup.epochs or 1
    seconds: dict[int, list[float]] = {threads: [] for threads in counts}
    for _ in range(setup.repeats):
        for threads in counts:
            is_first = not seconds[1]  # the later runs find its corpus in the store
            run = trainers.embedlab(replace(setup, threads=threads, epochs=epochs), model, 1, fresh=is_first)
            seconds[threads].append(run.seconds["training loop"])
    table.title(f"{model}, {epochs} epochs", "these threads", "one thread", "faster by")
    for threads in counts:
        table.times(f"{threads} threads", seconds[threads], seconds[1])


def _write_zipf(path: Path, words: int, tokens: int) -> None:
    spellings = np.array([f"{word:x}".ljust(len(f"{words:x}") + 1) for word in range(words)], np.bytes_)
    shares = np.cumsum(1 / np.arange(1, words + 1))
    random = np.random.default_rng(0)
    sentences = tokens // _SENTENCE
    with path.open("wb") as file:
        for start in range(0, sentences, 1 << 16):
            draws = random.random((min(1 << 16, sentences - start), _SENTENCE)) * shares[-1]
            lines = spellings[np.searchsorted(shares, draws)].view(np.uint8)
            lines[:, -1] = ord("\n")
            file.write(lines.data)


@contextmanager
def _disk_used(folder: Path) -> Iterator[list[int]]:
    """Samples of how much fuller the whole disk is, since temporary files have no names to find them by."""
    start = shutil.disk_usage(folder).used
    samples = [0]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            samples.append(shutil.disk_usage(folder).used - start)

    threading.Thread(target=watch).start()
    try:
        yield samples
    finally:
        done.set()
