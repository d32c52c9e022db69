"""Finding a word in a vocabulary, in any case.

Unicode's case folding alone will not do: it takes Maße for Masse, and misses İzmir among words that were
lower-cased as Turkish.
"""

from collections.abc import Sequence
from itertools import groupby, repeat

_TURKISH = str.maketrans({"İ": "i", "I": "ı"})  # noqa: RUF001


class FoldedIndex:
    """A vocabulary's rows, by word in any case. Of words that differ only in case, the first is found."""

    def __init__(self, words: Sequence[str]) -> None:
        self._rows: dict[str, int] = {}
        self._turkish: dict[str, int] = {}
        self._without_sharp_s: dict[str, int] = {}
        for row in reversed(range(len(words))):
            word = words[row]
            folded = fold(word)
            self._rows[folded] = row
            if not word.isascii() or "I" in word:
                self._turkish[_turkish(word)] = row
            if "ß" in folded:
                self._without_sharp_s[word.casefold()] = row

    def row(self, word: str) -> int:
        """The word's row, or -1. ß matches ss only in capitals, or in a vocabulary that never has ß."""
        if (row := self._rows.get(fold(word))) is not None:
            return row
        if word.isupper() and (row := self._without_sharp_s.get(word.casefold())) is not None:
            return row
        if not self._without_sharp_s and (row := self._rows.get(word.casefold())) is not None:
            return row
        turkish = _turkish(word)
        return self._rows.get(turkish, self._turkish.get(turkish, -1))

    def rows(self, words: Sequence[str]) -> list[int]:
        """The `row` of each word, with a short cut: most ASCII words need only their lower case."""
        lower = list(map(str.lower, words))
        by_lower = map(self._rows.get, lower, map(self._turkish.get, lower, repeat(-1)))
        return [
            row if word.isascii() and "I" not in word and not word.isupper() else self.row(word)
            for word, row in zip(words, by_lower, strict=True)
        ]


def keeps_case(words: Sequence[str]) -> bool:
    """Whether a vocabulary has capitals, beyond a few markers such as <UNK> or PADDING."""
    return 1000 * sum(word != word.lower() for word in words) > len(words)


def shape(word: str) -> str:
    """The word's runs of capitals, letters and digits: Paris is Xx, NATO is X, and mid-1990s is x-dx."""
    return "".join(kind for kind, _ in groupby(map(character_kind, word)))[:5]


def character_kind(character: str) -> str:
    """X for a capital, x for another letter, d for a digit, and any other character itself."""
    if character.isupper():
        return "X"
    if character.isalpha():
        return "x"
    return "d" if character.isdigit() else character


def fold(word: str) -> str:
    """The word under Unicode's case folding, except that ß stays ß."""
    return word.lower() if word.isascii() else "ß".join(map(str.casefold, word.lower().split("ß")))


def _turkish(word: str) -> str:
    """The word folded as Turkish, without the combining dot that Python leaves after lower-casing İ."""
    return fold(word.translate(_TURKISH)).replace("i\u0307", "i")
