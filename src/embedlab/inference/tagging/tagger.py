"""A trained tagger, with the embedding that it was trained on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

from ..embedding import Embedding
from ..predictor import Parts, Predictor
from .lookup import Lookup, Moments
from .networks import Network, network_of, record_of
from .tags import Tags, Text

_BATCH = 50_000  # words


class Tagger(Predictor):
    """Tags words or raw text. Its tags are model-labelled."""

    kind = "tagger"
    embedding: Embedding

    def __init__(self, embedding: Embedding, network: Network, has_spans: bool) -> None:
        self.embedding = embedding
        self.network = network
        self.has_spans = has_spans
        self._moments = Moments.of(embedding)

    @classmethod
    def of(cls, embedding: Embedding | None, parts: Parts, path: object = None) -> Self:
        record = dict(parts.record)
        has_spans = record.pop("spans")
        network = network_of(record, parts.tensors, path)
        if embedding is None or network.layout.dim != embedding.dim:
            raise ValueError("its vectors are of another size than its network's")
        return cls(embedding, network, has_spans)

    def parts(self) -> Parts:
        return Parts({**record_of(self.network), "spans": self.has_spans}, dict(self.network.weights))

    @property
    def labels(self) -> list[str]:
        return self.network.layout.labels

    @overload
    def tag(self, sentences: str) -> Tags: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, sentences: Iterable[str | Sequence[str]]) -> list[Tags]: ...
    def tag(self, sentences: Any) -> Tags | list[Tags]:
        """The tags of each list of tokens or raw string, or of one string. A string may be many sentences."""
        tagged = self.stream(sentences)
        return next(tagged) if isinstance(sentences, str) else list(tagged)

    def stream(self, sentences: Iterable[str | Sequence[str] | Text]) -> Iterator[Tags]:
        """Yield what `tag` gives, a batch at a time, as for the lines of a large file."""
        batch: list[Text] = []
        size = 0
        for given in [sentences] if isinstance(sentences, str) else sentences:
            text = given if isinstance(given, Text) else Text.of(given)
            batch.append(text)
            size += 1 + sum(map(len, text.sentences))
            if size >= _BATCH:
                yield from self._tagged(batch)
                batch, size = [], 0
        yield from self._tagged(batch)

    def _tagged(self, texts: Sequence[Text]) -> Iterator[Tags]:
        sentences = [words for text in texts for words in text.sentences]
        tagged = iter(self.network.tag(sentences, Lookup(self.embedding, sentences, self._moments)))
        for text in texts:
            yield Tags(text, [next(tagged) for _ in text.sentences], self.has_spans)
