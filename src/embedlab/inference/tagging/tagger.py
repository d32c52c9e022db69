"""A trained tagger, with the embedding that it was trained on."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, overload

from ..embedding import Embedding
from ..errors import EmbedlabError
from ..model_file import ModelFile
from .lookup import Lookup, Moments
from .tags import Tags, Text
from .window import WindowNetwork

_BATCH = 50_000  # words


class Tagger:
    """Tags words or raw text. Its tags are model-labelled."""

    def __init__(self, embedding: Embedding, network: WindowNetwork, has_spans: bool) -> None:
        self.embedding = embedding
        self.network = network
        self.has_spans = has_spans
        self._moments = Moments.of(embedding)

    @classmethod
    def load(cls, path: str | Path, *, mmap: bool = False) -> "Tagger":
        """Read the file that `tagger.save` wrote. `mmap` maps it instead, as in `Embedding.load`."""
        file = ModelFile(path, mmap=mmap)
        embedding = Embedding.of(file.contents(), str(path))
        if not file.records.get("tagger"):
            raise EmbedlabError(f"{path} holds vectors, and no tagger: tagger.save=FILE writes one.")
        try:
            record = dict(file.records["tagger"])
            has_spans = record.pop("spans")
            network = WindowNetwork.of(record, file.weights("tagger"), file.path)
            if network.layout.dim != embedding.dim:
                raise ValueError("its vectors are of another size than its network's")
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise EmbedlabError(
                f"The tagger in {path} is damaged ({str(error)[:200]!r}): save it again."
            ) from error
        return cls(embedding, network, has_spans)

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
        tags = iter(self.network.tag(sentences, Lookup(self.embedding, sentences, self._moments)))
        for text in texts:
            yield Tags(text, [next(tags) for _ in text.sentences], self.has_spans)
