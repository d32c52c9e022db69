"""Tokenised text: a sentence a line, with white space between words."""

from collections.abc import Iterable, Iterator

SENTENCE_END = ""
"""Stands among the words where a sentence ends. No word is empty, so it clashes with none."""


def read_words(blocks: Iterable[str]) -> Iterator[list[str]]:
    """For each block of text, its words, with one SENTENCE_END after each sentence."""
    unfinished = False
    for block in blocks:
        words: list[str] = []
        for number, line in enumerate(block.split("\n")):
            if number and unfinished:
                words.append(SENTENCE_END)
                unfinished = False
            if more := line.split():
                words += more
                unfinished = True
        yield words
    if unfinished:
        yield [SENTENCE_END]
