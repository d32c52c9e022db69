"""A tagger in one file, with its embedding."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, overload

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.export.card import History
from embedlab.formats.paths import require_file
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.formats.vectors.export import contents_of, open_file
from embedlab.formats.vectors.tensors import FLOAT32
from embedlab.system.files import expand, writing
from embedlab.tasks.tagging.network import Network
from embedlab.tasks.tagging.new_text import Tags, Text
from embedlab.tasks.tagging.windows import Lookup, standardising

_BATCH = 50_000  # words


class Tagger:
    """Its tags are model-labelled."""

    def __init__(self, embedding: Embedding, network: Network, has_spans: bool) -> None:
        self.embedding, self._network, self._has_spans = embedding, network, has_spans
        self._standardising = standardising(embedding)

    @property
    def labels(self) -> list[str]:
        return self._network.layout.labels

    @classmethod
    def load(cls, path: str | Path, *, mmap: bool = False) -> "Tagger":
        """Read into memory, or with `mmap` mapped as by `Embedding.load`."""
        opened = open_file(file := require_file(expand(path)), mmap=mmap)
        contents = contents_of(opened, file)
        if not (record := contents.records.get("tagger")):
            raise EmbedlabError(f"{path} holds vectors, and no tagger: tagger.save=FILE writes one.")
        try:
            weights = {name[len("tagger.") :]: values for name, values in opened.tensors("tagger").items()}
            has_spans, network = record.pop("spans"), Network.of(record, weights, file)
            if network.layout.dim != contents.vectors.shape[1]:
                raise ValueError("its vectors are of another size than its network's")
        except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise EmbedlabError(
                f"The tagger in {path} is damaged ({str(error)[:200]!r}): save it again."
            ) from error
        return cls(Embedding.of(contents, path), network, has_spans)

    def write(self, path: Path, history: History, precision: str = FLOAT32) -> None:
        lost = [] if precision == FLOAT32 else ["the precision of float32"]
        contents = self.embedding.contents(history, lost)
        records = {**contents.records, "tagger": {**self._network.record(), "spans": self._has_spans}}
        weights = {f"tagger.{name}": values.numpy() for name, values in self._network.state_dict().items()}
        with writing(path) as file:
            file.write(contents._replace(records=records).to_bytes(precision, weights))

    @overload
    def tag(self, sentences: str) -> Tags: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, sentences: Iterable[str | Sequence[str]]) -> list[Tags]: ...
    def tag(self, sentences: Any) -> Tags | list[Tags]:
        """Each is a list of tokens, or a raw string, which is tokenised and may hold several sentences."""
        return next(self.stream([sentences])) if isinstance(sentences, str) else list(self.stream(sentences))

    def stream(self, sentences: Iterable[str | Sequence[str] | Text]) -> Iterator[Tags]:
        """The same a batch at a time, as for the lines of a large file. One string is one text."""
        batch, size = [], 0
        for given in [sentences] if isinstance(sentences, str) else sentences:
            batch.append(text := given if isinstance(given, Text) else Text.of(given))
            if (size := size + 1 + sum(map(len, text.sentences))) >= _BATCH:
                yield from self._tagged(batch)
                batch, size = [], 0
        yield from self._tagged(batch)

    def _tagged(self, texts: Sequence[Text]) -> Iterator[Tags]:
        sentences = [TaggedSentence(words, []) for text in texts for words in text.sentences]
        lookup, network = Lookup(self.embedding, sentences, self._standardising), self._network
        tags = iter(network.tag(sentences, lookup, lookup.table, network.ids(lookup)) if sentences else ())
        return (Tags(text, [next(tags) for _ in text.sentences], self._has_spans) for text in texts)
