"""Raw prose to tokens and sentences, in the manner of the English Web Treebank, for any script with spaces.

Text is first cut at white space, so that the rules run once for each distinct chunk, not once for each token.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, groupby
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from embedlab.formats.prose import clean
from embedlab.formats.text import SENTENCE_END, read_words

VERSION = 1  # raise it with any change to the tokens that the same text gives

_TITLES = "Mr Mrs Ms Messrs Dr Prof c St Mt Ft Gen Gov Sen Rep Rev Lt Col Capt Sgt Mme Mlle vs cf ca approx"
_OTHERS = "Inc Corp Co Ltd Bros Jr Sr Ph\\.D Ave Blvd Dept Univ etc al pp Jan Feb Aug Sept Sep Oct Nov Dec"
_PREFIXES = (
    "e a u x anti bi co counter cross de ex inter intra macro micro mid mini mis multi neo non over post pre "
)
_PREFIXES += "pro pseudo re semi sub super tri ultra un vice"
_ELISIONS = (
    "[cdjlmnst] qu jusqu lorsqu puisqu quoiqu un dell dall nell sull all quest quell"  # French, Italian
)
_FUSED = {"cannot", "gonna", "wanna", "gotta"}  # each is cut after three letters
_ABBREVIATIONS = {*_TITLES.split(), *_OTHERS.split()}
# Where words are not cut at every sign, or are cut without one.
EXCEPTIONS = [*(f"{word}." for word in (*_ABBREVIATIONS, "www")), *_FUSED]
EXCEPTIONS += [*(f"{word}-" for word in _PREFIXES.split()), *(f"{word}'" for word in _ELISIONS.split())]
_PLAIN = str.maketrans("‘’“”„", '\'\'"""', "\u00ad\u2060")  # noqa: RUF001


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_ALONE = r"[\p{Han}\p{Hiragana}]"  # written without spaces, and taken a character at a time
_PART = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d]--{_ALONE}]"
_CLITIC = rf"(?i:n't|'(?:s|re|ve|ll|d|m))(?!{_PART})"
_BEFORE_A_NAME = rf"(?:{_any_of(_TITLES)}|\p{{Lu}}|e\.g|i\.e)\."
_TOKEN = regex.compile(
    rf"""
      {_PART}++(?![^,;)"]|,\d)
    | (?i:https?://|ftp://|www\.)[!#-;=?-~]*[\w/=]
    | [\w.+-]{{1,64}}+@[\w-]+(?:\.[\w-]+)+
    | (?:(?:\p{{L}}\.){{2,}} | {_BEFORE_A_NAME} | {_any_of(_OTHERS)}\.) (?!\.|{_PART})
    | (?<={_PART}) {_CLITIC} | ^{_CLITIC}
    | (?i:{_any_of(_ELISIONS)})' (?!{_CLITIC}) (?=\p{{L}})
    | \d+(?:[/-]\d+){{2}}(?!{_PART}) | \d+/\d+(?!{_PART})
    | (?:[#@](?=\p{{L}}) | (?i:{_any_of(_PREFIXES)})-(?=\p{{L}}))?
      (?: (?!(?<=\p{{L}}){_CLITIC}) {_PART}
        | (?<=\d)[.,:](?=\d) | (?<=\p{{L}})(?!{_CLITIC})['&·](?=\p{{L}})
        | (?<={_PART})\.(?=\p{{Ll}}|\p{{Lu}}(?!\p{{Ll}}))
      )+
    | [:;]-?[()](?!{_PART}) | [.!?]+ | ([-*=~+`'<>$])\1+
    | \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
# The commoner of those rules, for Oniguruma, and for text that may be in lower case.
PORTABLE_PLAIN = {"[‘’]": "'", "[“”„]": '"', "[\u00ad\u2060]": ""}  # noqa: RUF001
_LETTER, _ENDING = r"[\p{L}\p{M}\p{N}_&&[^\p{Han}\p{Hiragana}]]", r"(?:n't|'(?:s|re|ve|ll|d|m))\b"
PORTABLE = "(?i)" + "|".join(
    [
        r"(?:https?://|ftp://|www\.)[!#-;=?-~]*[\w/=]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
        rf"(?:(?:\p{{L}}\.){{2,}}|{_any_of(_TITLES + ' ' + _OTHERS)}\.)(?![.\w])|{_ENDING}",
        rf"{_any_of(_ELISIONS)}'(?!{_ENDING})(?=\p{{L}})",
        r"can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|\d+(?:[/-]\d+){2}\b|\d+/\d+\b",
        rf"(?:[#@](?=\p{{L}})|{_any_of(_PREFIXES)}-(?=\p{{L}}))?"
        rf"(?:(?!{_ENDING})(?:{_LETTER}|(?<=\d)[.,:](?=\d)|(?<=\p{{L}})['&·](?=\p{{L}})))+",
        r"[.!?]+|([-*=~+`'<>$])\1+|\S",
    ]
)
# Most chunks are of this kind, for which the rules above are known to change nothing.
_SIMPLE = re.compile(r"""([("]*)([A-Za-z]+|[0-9]+)([)"]*)([,;:.]?)""")
_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}\"']+")
_OPENS = regex.compile(r"[\p{Ps}\p{Pi}\"'¿¡]*[\p{Lu}\p{Lt}\p{Lo}\p{N}]|[\p{Ps}\p{Pi}\p{Pd}]+$")
_GLUED = regex.compile(
    rf"""
      \p{{L}}[\p{{M}}\p{{Pe}}\p{{Pf}}"']*[,;!?](?!\S) | \p{{Lo}}\p{{M}}*\p{{Term}}
    | (?<=\p{{Ll}}{{3}}) (?<!\b(?i:{_any_of(f"{_TITLES} {_OTHERS}")})) \. (?=[^\S\n]*(\n|\Z)|\s+\p{{Lu}})
    """,
    regex.VERBOSE,
)
_FREE = regex.compile(r"\p{Term}+")
_ANY_ALONE = regex.compile(_ALONE + r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_WIDE_STOPS = set("。！？")  # noqa: RUF001


class _Chunk(NamedTuple):
    tokens: tuple[str, ...]
    closes: bool  # a sentence, if the next chunk opens one
    opens: bool


def tokenise(blocks: Iterable[str]) -> Iterator[tuple[list[str], NDArray[np.int32]]]:
    """Like `read_words`. A sentence ends with its line, and at a full stop before a word that opens one."""
    closed = False
    for chunks, order in read_words(blocks):
        parts, closes, opens = zip(*map(_split, chunks), strict=True)
        places: dict[str, int] = defaultdict(count(1).__next__, {SENTENCE_END: 0})
        # Each chunk's tokens follow a SENTENCE_END, which is taken only where a sentence begins.
        flat = np.fromiter(map(places.__getitem__, chain.from_iterable(parts)), np.int32)
        stops = np.cumsum(sizes := np.fromiter(map(len, parts), np.int64))
        closing = np.append(closed, np.array(closes)[order])
        sizes = sizes[order] - 1 + (closing[:-1] & np.array(opens)[order])
        ends = np.cumsum(sizes)
        tokens = flat[np.arange(ends[-1]) + np.repeat(stops[order] - ends, sizes)]
        closed = bool(closing[-1])
        yield list(places), tokens[(tokens != 0) | np.append(True, tokens[:-1] != 0)]


def sentences_of(text: str) -> list[list[str]]:
    """The sentences and tokens that `tokenise` gives for one text, without waiting for its kernel."""
    tokens: list[str] = []
    for line in text.split("\n"):
        closed = True
        for place, chunk in enumerate(map(_split, line.split())):
            begins = not place or (closed and chunk.opens)
            tokens += chunk.tokens if begins else chunk.tokens[1:]
            closed = chunk.closes
    return [list(words) for is_end, words in groupby(tokens, SENTENCE_END.__eq__) if not is_end]


def tokens_of(chunk: str) -> Sequence[str]:
    """Of text without white space, though it may have a space of no width."""
    tokens = (match[0] for part in chunk.translate(_PLAIN).split("\u200b") for match in _TOKEN.finditer(part))
    return [
        part for token in tokens for part in ((token[:3], token[3:]) if token.lower() in _FUSED else (token,))
    ]


def plain(tokens: Sequence[str]) -> list[str]:
    """With straight quotation marks."""
    return [token if token.isascii() else token.translate(_PLAIN) for token in tokens]


def offsets(text: str, tokens: Iterable[str]) -> list[tuple[int, int]]:
    """Where each starts and ends in the text, though quotation marks were made plain and accents composed."""
    starts: Sequence[int]
    ends: Sequence[int]
    plain, starts, ends = text, range(len(text) + 1), range(1, len(text) + 2)
    if not text.isascii() or "\0" in text:
        letters = [(clean(match[0]).translate(_PLAIN), match.span()) for match in regex.finditer(r"\X", text)]
        plain = "".join(letter for letter, _ in letters)
        starts, ends = (
            [*(span[side] for letter, span in letters for _ in letter), len(text)] for side in (0, 1)
        )
    found, at = [], 0
    for token in tokens:
        size = len(token := token if token.isascii() else clean(token).translate(_PLAIN))
        at = max(plain.find(token, at), at)
        found.append((starts[at], ends[at + size - 1] if size else starts[at]))
        at += size
    return found


def looks_raw(text: str) -> bool:
    """Whether punctuation sticks to words more often than it stands alone. An abbreviation's is no sign."""
    chunks = text.split()
    glued = len(_GLUED.findall(text))
    return glued > sum(bool(_FREE.fullmatch(chunk)) for chunk in chunks) + len(chunks) / 200


def lacks_spaces(text: str) -> bool:
    """Whether it is mostly in a script that does not part its words."""
    return 2 * len(_ANY_ALONE.findall(text)) > len(text)


@lru_cache(1 << 17)
def _split(chunk: str) -> _Chunk:
    if chunk == SENTENCE_END:
        return _Chunk((SENTENCE_END, SENTENCE_END), False, False)
    if simple := _SIMPLE.fullmatch(chunk):
        before, word, after, mark = simple.groups()
        if (mark != "." or (len(word) > 1 and word not in _ABBREVIATIONS)) and word.lower() not in _FUSED:
            return _Chunk((SENTENCE_END, *before, word, *after, *mark), mark == ".", word[0] < "a")
    return _split_by_rules(chunk)


def _split_by_rules(chunk: str) -> _Chunk:
    tokens: list[str] = []
    for token in tokens_of(chunk):
        if tokens and tokens[-1] in _WIDE_STOPS and not _CLOSER.fullmatch(token):
            tokens.append(SENTENCE_END)
        tokens.append(token)
    last = next((token for token in reversed(tokens) if not _CLOSER.fullmatch(token)), "")
    return _Chunk((SENTENCE_END, *tokens), bool(_STOP.fullmatch(last)), bool(_OPENS.match(chunk)))
