"""What holds for the rows of a vector file in any format: distinct keys of text, and finite values."""

import codecs
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import EmbedlabError
from embedlab.formats.source import InputFile

MAX_KEY = 10_000  # bytes
MAX_VALUE = 1e15  # not far above it, a vector's squared length overflows; misread bytes soon give more
_EVIDENCE = 100  # rows that settle a doubt before the file has ended

Batch = tuple[list[str], NDArray[np.float32]]


class Rows(NamedTuple):
    """Some rows as the file has them."""

    keys: list[bytes]
    values: NDArray[np.float32]
    numbers: NDArray[np.int64]  # of their lines, or in a binary file of the rows themselves
    doubtful: Sequence[int] = ()  # those whose key holds a tab, or ends in a space and a number


def starts_as_text(key: bytes, encoding: str) -> bool:
    """Whether the key is text in the encoding, but perhaps for a last character that was cut short."""
    try:
        return key.isascii() or codecs.getincrementaldecoder(encoding)().decode(key) is not None
    except UnicodeDecodeError:
        return False


class _Oddity:
    """A count of the rows that are odd in one way, with the number and the key of the first."""

    def __init__(self) -> None:
        self.times = self.first = 0
        self.key = ""

    def note(self, number: int, key: str) -> None:
        if not self.times:
            self.first, self.key = int(number), key
        self.times += 1


class RowChecker:
    """Checks rows and turns them into batches.

    Afterwards, `warnings` has one sentence for each kind of thing that it mended.
    """

    def __init__(self, source: InputFile, encoding: str, unit: str) -> None:
        self.source, self.encoding, self.unit = source, encoding, unit  # the unit is "line" or "row"
        self.rows = 0
        self._seen: set[str] = set()
        self._repeated, self._doubtful, self._undecoded = _Oddity(), _Oddity(), _Oddity()
        self._spaced = _Oddity()
        self._for_encoding = self._against_encoding = 0  # keys beyond ASCII

    def check(self, parts: Iterable[Rows]) -> Iterator[Batch]:
        for rows in parts:
            yield self._batch(rows)
            self._weigh(_EVIDENCE)
        self._weigh(0)

    @property
    def warnings(self) -> list[str]:
        kinds = {
            self._repeated: "is a repeated key, and only its first row is kept",
            self._doubtful: "is taken for a key with a space in it, but could be a row with a value too many",
            self._undecoded: f"is a key that is not whole {self.encoding}{self._advice()}",
        }
        if 2 * self._spaced.times > self.rows:
            kinds[self._spaced] = "is taken for one key, like most here, though it may be several columns"
        sentences = []
        for kind, meaning in kinds.items():
            if kind.times:
                count = f" ({kind.times:,} such rows in all)" if kind.times > 1 else ""
                sentences.append(f"{self.unit} {kind.first}: {kind.key!r} {meaning}{count}.")
        return sentences

    def _batch(self, rows: Rows) -> Batch:
        finite = np.abs(rows.values) <= MAX_VALUE
        if not finite.all():
            row = int(finite.all(axis=1).argmin())
            raise self._error(rows.numbers[row], f"a value is NaN, infinite, or beyond ±{MAX_VALUE:.0e}")
        words, kept = [], []
        for row, key in enumerate(rows.keys):
            if len(key) > MAX_KEY:
                raise self._error(rows.numbers[row], f"the key is over {MAX_KEY:,} bytes long")
            word = key.decode() if key.isascii() else self._decode(key, rows.numbers[row])
            if " " in word:
                self._spaced.note(rows.numbers[row], word[:60])
            if word in self._seen:
                self._repeated.note(rows.numbers[row], word)
            else:
                self._seen.add(word)
                words.append(word)
                kept.append(row)
        for row in rows.doubtful:
            self._doubtful.note(rows.numbers[row], rows.keys[row][:60].decode(self.encoding, "replace"))
        self.rows += len(rows.keys)
        return words, rows.values if len(kept) == len(rows.keys) else rows.values[kept]

    def _decode(self, key: bytes, number: int) -> str:
        try:
            word = key.decode(self.encoding)
            self._for_encoding += 1
        except UnicodeDecodeError:
            word = key.decode(self.encoding, "replace")
            self._undecoded.note(number, word)
            # word2vec cuts a long key at any byte. In a text file, "café" in Latin-1 is likelier than that.
            if self.unit == "line" or not starts_as_text(key, self.encoding):
                self._against_encoding += 1
        return unicodedata.normalize("NFC", word)

    def _weigh(self, margin: int) -> None:
        """Raise an error if most rows, by `margin`, are odd in one way, since then the file is misread."""
        if self._against_encoding > self._for_encoding + margin:
            raise self._error(self._undecoded.first, f"the key is not {self.encoding} text{self._advice()}")
        if 2 * self._doubtful.times > self.rows + margin:
            raise self._error(self._doubtful.first, "this row and most others have too many values")

    def _advice(self) -> str:
        key = self.source.encoding_key
        return f"; if the file is in another encoding, name that, as in {key}=cp1252" if key else ""

    def _error(self, number: int, cause: str) -> EmbedlabError:
        return EmbedlabError(f"{self.source}, {self.unit} {number}: {cause}.")
