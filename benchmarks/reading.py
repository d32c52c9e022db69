"""Reading CoNLL-U, against the same words as plain text. Neither file is compressed."""

import shutil
import time

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab import EmbedlabError
from embedlab.corpus.build import build
from embedlab.corpus.passages import read_passages
from embedlab.formats.corpora import Reading
from embedlab.formats.source import InputFile


def compare(setup: Setup) -> None:
    reading = setup.recipe.readings()[0]
    if reading.format != "conllu":
        raise EmbedlabError(f"reading needs CoNLL-U, and {setup.corpus} is not.")
    parsed = setup.folder / "corpus.conllu"
    with parsed.open("w", encoding="utf-8") as file:
        file.writelines(block for source in reading.sources for block in (*source.blocks(), "\n\n"))

    def seconds(reading: Reading) -> float:
        folder = setup.folder / "corpus"
        folder.mkdir()
        began = time.perf_counter()
        build(
            read_passages(reading),
            folder,
            name="it",
            min_count=setup.min_count,
            lowercase=True,
            budget=setup.runtime.budget,
        )
        took = time.perf_counter() - began
        shutil.rmtree(folder)
        return took

    sides = Reading([InputFile(setup.text)], "text"), Reading([InputFile(parsed)], "conllu")
    plain, conllu = zip(*([seconds(side) for side in sides] for _ in range(1 + setup.repeats)), strict=True)
    table.title("reading a corpus", "plain text", "CoNLL-U", "slower by")
    table.times("to token ids", plain[1:], conllu[1:])  # the first run loads the kernels
