"""Finding a word in a vocabulary, in any case.

Unicode's case folding takes Maße for Masse, and misses İzmir among words that were lower-cased as Turkish.
"""

from collections.abc import Sequence
from itertools import groupby, repeat

_TURKISH = str.maketrans({"İ": "i", "I": "ı"})  # noqa: RUF001


class FoldedIndex:
    """Of several variants, the first stands for all."""

    def __init__(self, words: Sequence[str]) -> None:
        self._rows: dict[str, int] = {}
        self._turkish: dict[str, int] = {}
        self._without_sharp_s: dict[str, int] = {}
        for row in reversed(range(len(words))):
            self._rows[folded := fold(word := words[row])] = row
            if not word.isascii() or "I" in word:
                self._turkish[_turkish(word)] = row
            if "ß" in folded:
                self._without_sharp_s[word.casefold()] = row

    def rows(self, words: Sequence[str]) -> list[int]:
        """The same for many. ASCII that is not in capitals, and has no I, needs only its lower case."""
        lower = list(map(str.lower, words))
        plain = map(self._rows.get, lower, map(self._turkish.get, lower, repeat(-1)))
        return [
            row if word.isascii() and "I" not in word and not word.isupper() else self.row(word)
            for word, row in zip(words, plain, strict=True)
        ]

    def row(self, word: str) -> int:
        """-1 for none. ß and ss are alike only in capitals, or in a vocabulary that never has ß."""
        if (row := self._rows.get(fold(word))) is not None:
            return row
        if word.isupper() and (row := self._without_sharp_s.get(word.casefold())) is not None:
            return row
        if not self._without_sharp_s and (row := self._rows.get(word.casefold())) is not None:
            return row
        return self._rows.get(turkish := _turkish(word), self._turkish.get(turkish, -1))


def keeps_case(words: Sequence[str]) -> bool:
    """A lower-cased vocabulary may still have a few markers, such as <UNK> or PADDING."""
    return 1000 * sum(word != word.lower() for word in words) > len(words)


def shape(word: str) -> str:
    """Paris is Xx, NATO is X, and mid-1990s is x-dx."""
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word)
    return "".join(kind for kind, _ in groupby(kinds))[:5]


def fold(word: str) -> str:
    return word.lower() if word.isascii() else "ß".join(map(str.casefold, word.lower().split("ß")))


def _turkish(word: str) -> str:
    """Python lower-cases İ to an i and a combining dot."""
    return fold(word.translate(_TURKISH)).replace("i\u0307", "i")
