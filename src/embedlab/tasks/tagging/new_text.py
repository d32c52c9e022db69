"""Applying a stored tagger to text that has no tags."""

from collections.abc import Iterator
from pathlib import Path

from embedlab.corpus.passages import read_passages
from embedlab.embedding import Embedding
from embedlab.formats.corpora import Reading
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.formats.text import SENTENCE_END
from embedlab.tasks.tagging.network import Network
from embedlab.tasks.tagging.windows import Lookup

_BATCH = 200_000  # words


def tag_text(reading: Reading, weights: Path, embedding: Embedding) -> Iterator[str]:
    """A word and its tag on each line, and a blank line after each sentence."""
    network = Network.read(weights)
    for sentences in _batches(reading):
        lookup = Lookup(embedding, sentences)
        for sentence, tags in zip(
            sentences, network.tag(sentences, lookup, lookup.table, network.ids(lookup)), strict=True
        ):
            yield "".join(f"{word}\t{tag}\n" for word, tag in zip(sentence.words, tags, strict=True)) + "\n"


def _batches(reading: Reading) -> Iterator[list[TaggedSentence]]:
    batch, size = list[TaggedSentence](), 0
    words: list[str] = []
    for passage in read_passages(reading):
        for word in map(passage.words.__getitem__, passage.order.tolist()):
            if word != SENTENCE_END:
                words.append(word)
            elif words:
                batch.append(TaggedSentence(words, []))
                words, size = [], size + len(words)
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
