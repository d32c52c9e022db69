"""fastText's vectors for character n-grams, which it finds by a hash and not by name."""

from collections.abc import Sequence
from dataclasses import dataclass

from .ngrams import means_of_rows
from .steps import Matrix
from .unseen import Unseen

_FNV_OFFSET, _FNV_PRIME = 2_166_136_261, 16_777_619


@dataclass(frozen=True, eq=False)
class Subwords(Unseen):
    """Buckets of n-grams, each with a vector. A word's vector is the mean of its n-grams' buckets."""

    table: Matrix  # a row for each bucket
    shortest: int
    longest: int
    lowercase: bool  # whether the corpus was in lower case

    is_native = True

    def buckets(self, word: str) -> list[int]:
        """The bucket of each n-gram of `<word>`, by fastText's variant of FNV-1a on UTF-8."""
        characters = [character.encode(errors="replace") for character in f"<{word}>"]
        found = []
        for start in range(len(characters)):
            code = _FNV_OFFSET
            for length, character in enumerate(characters[start : start + self.longest], 1):
                for byte in character:
                    signed = byte - 256 if byte > 127 else byte  # fastText reads a byte as a signed char
                    code = (code ^ signed) * _FNV_PRIME & 0xFFFFFFFF
                is_bare_mark = length == 1 and start in (0, len(characters) - 1)
                if length >= self.shortest and not is_bare_mark:
                    found.append(code % len(self.table))
        return found

    def _vectors(self, words: Sequence[str]) -> Matrix:
        spelt = map(str.lower, words) if self.lowercase else words
        return means_of_rows(self.table, list(map(self.buckets, spelt)))
