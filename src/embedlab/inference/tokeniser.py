"""Raw prose to tokens and sentences, in the manner of the English Web Treebank, for any script with spaces.

Text is first cut at white space, so that the rules run once for each distinct chunk, not once for each token.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import regex

VERSION = 1  # raise it with any change to the tokens that the same text gives

SENTENCE_END = ""
"""Stands among the words where a sentence ends. No word is empty, so it clashes with none."""

TITLES = "Mr Mrs Ms Messrs Dr Prof c St Mt Ft Gen Gov Sen Rep Rev Lt Col Capt Sgt Mme Mlle vs cf ca approx"
OTHER_ABBREVIATIONS = (
    "Inc Corp Co Ltd Bros Jr Sr Ph\\.D Ave Blvd Dept Univ etc al pp Jan Feb Aug Sept Sep Oct Nov Dec"
)
PREFIXES = (
    "e a u x anti bi co counter cross de ex inter intra macro micro mid mini mis multi neo non over post pre "
    "pro pseudo re semi sub super tri ultra un vice"
)
# Of French and Italian.
ELISIONS = "[cdjlmnst] qu jusqu lorsqu puisqu quoiqu un dell dall nell sull all quest quell"
_FUSED = {"cannot", "gonna", "wanna", "gotta"}  # each is cut after three letters
_ABBREVIATIONS = {*TITLES.split(), *OTHER_ABBREVIATIONS.split()}
# Where words are not cut at every sign, or are cut without one.
EXCEPTIONS = [*(f"{word}." for word in (*_ABBREVIATIONS, "www")), *_FUSED]
EXCEPTIONS += [*(f"{word}-" for word in PREFIXES.split()), *(f"{word}'" for word in ELISIONS.split())]
_PLAIN = str.maketrans("‘’“”„", '\'\'"""', "\u00ad\u2060")  # noqa: RUF001


def any_of(words: str) -> str:
    """A pattern that matches any of the words, which spaces part."""
    return f"(?:{'|'.join(words.split())})"


UNSPACED = r"[\p{Han}\p{Hiragana}]"  # written without spaces, and taken a character at a time
_PART = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d]--{UNSPACED}]"
_CLITIC = rf"(?i:n't|'(?:s|re|ve|ll|d|m))(?!{_PART})"
_BEFORE_A_NAME = rf"(?:{any_of(TITLES)}|\p{{Lu}}|e\.g|i\.e)\."
_TOKEN = regex.compile(
    rf"""
      {_PART}++(?![^,;)"]|,\d)
    | (?i:https?://|ftp://|www\.)[!#-;=?-~]*[\w/=]
    | [\w.+-]{{1,64}}+@[\w-]+(?:\.[\w-]+)+
    | (?:(?:\p{{L}}\.){{2,}} | {_BEFORE_A_NAME} | {any_of(OTHER_ABBREVIATIONS)}\.) (?!\.|{_PART})
    | (?<={_PART}) {_CLITIC} | ^{_CLITIC}
    | (?i:{any_of(ELISIONS)})' (?!{_CLITIC}) (?=\p{{L}})
    | \d+(?:[/-]\d+){{2}}(?!{_PART}) | \d+/\d+(?!{_PART})
    | (?:[#@](?=\p{{L}}) | (?i:{any_of(PREFIXES)})-(?=\p{{L}}))?
      (?: (?!(?<=\p{{L}}){_CLITIC}) {_PART}
        | (?<=\d)[.,:](?=\d) | (?<=\p{{L}})(?!{_CLITIC})['&·](?=\p{{L}})
        | (?<={_PART})\.(?=\p{{Ll}}|\p{{Lu}}(?!\p{{Ll}}))
      )+
    | [:;]-?[()](?!{_PART}) | [.!?]+ | ([-*=~+`'<>$])\1+
    | \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
# Most chunks are of these two kinds, for which the rules above are known to change nothing.
_SIMPLE = re.compile(r"""([("]*)([A-Za-z]+|[0-9]+)([)"]*)([,;:.]?)""")
_COMPOUND = re.compile(r"""([("]*)([A-Za-z]{2,})(?:(-)([A-Za-z]{2,})|('s))([)"]*)([,;:.]?)""")
_NOT_IN_COMPOUNDS = {
    word.lower() for word in (*_FUSED, *_ABBREVIATIONS, *PREFIXES.split(), *ELISIONS.split())
}
_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}\"']+")
_OPENS = regex.compile(r"[\p{Ps}\p{Pi}\"'¿¡]*[\p{Lu}\p{Lt}\p{Lo}\p{N}]|[\p{Ps}\p{Pi}\p{Pd}]+$")
_UNFIT = re.compile("[\x00\ud800-\udfff]")  # JSON can spell what no text holds
_WIDE_STOPS = set("。！？")  # noqa: RUF001


class Chunk(NamedTuple):
    """The tokens of a run of text between spaces, and how it bears on the ends of sentences."""

    tokens: tuple[str, ...]  # the first is a SENTENCE_END, which counts only where a sentence begins
    closes: bool  # a sentence, if the next chunk opens one
    opens: bool


def clean(text: str) -> str:
    """The text as it would be read from a file: in NFC, with plain line ends, and only real characters."""
    text = _UNFIT.sub("\ufffd", text).replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return unicodedata.normalize("NFC", text)


def sentences_of(text: str) -> list[list[str]]:
    """The tokens of each sentence. One ends with its line, or at a full stop before an opening word."""
    tokens: list[str] = []
    for line in text.split("\n"):
        closed = True
        for place, chunk in enumerate(map(_split_recent_chunk, line.split())):
            begins = not place or (closed and chunk.opens)
            tokens += chunk.tokens if begins else chunk.tokens[1:]
            closed = chunk.closes
    return [list(words) for is_end, words in groupby(tokens, SENTENCE_END.__eq__) if not is_end]


def tokens_of(chunk: str) -> Sequence[str]:
    """The tokens of a run of text without white space. A space of no width parts tokens too."""
    tokens = []
    for part in chunk.translate(_PLAIN).split("\u200b"):
        for match in _TOKEN.finditer(part):
            token = match[0]
            tokens += [token[:3], token[3:]] if token.lower() in _FUSED else [token]
    return tokens


def plain(tokens: Sequence[str]) -> list[str]:
    """The tokens with straight quotation marks, and without soft hyphens."""
    return [token if token.isascii() else token.translate(_PLAIN) for token in tokens]


def offsets(text: str, tokens: Iterable[str]) -> list[tuple[int, int]]:
    """Where each token starts and ends in the text, though its quotes and accents were respelt."""
    spelt, starts, ends = _as_tokens_are_spelt(text)
    found, at = [], 0
    for token in tokens:
        wanted = token if token.isascii() else clean(token).translate(_PLAIN)
        at = max(spelt.find(wanted, at), at)
        found.append((starts[at], ends[at + len(wanted) - 1] if wanted else starts[at]))
        at += len(wanted)
    return found


def _as_tokens_are_spelt(text: str) -> tuple[str, Sequence[int], Sequence[int]]:
    """The text in its tokens' spelling, and where each character starts and ends in the original."""
    if text.isascii() and "\0" not in text:
        return text, range(len(text) + 1), range(1, len(text) + 2)
    letters, starts, ends = [], [], []
    for match in regex.finditer(r"\X", text):
        letters.append(clean(match[0]).translate(_PLAIN))
        starts += [match.start()] * len(letters[-1])
        ends += [match.end()] * len(letters[-1])
    return "".join(letters), [*starts, len(text)], [*ends, len(text)]


def split_chunk(chunk: str) -> Chunk:
    """Tokenise a run of text between spaces. A SENTENCE_END stays one."""
    if chunk == SENTENCE_END:
        return Chunk((SENTENCE_END, SENTENCE_END), False, False)
    if simple := _SIMPLE.fullmatch(chunk):
        before, word, after, mark = simple.groups()
        if (mark != "." or (len(word) > 1 and word not in _ABBREVIATIONS)) and word.lower() not in _FUSED:
            return Chunk((SENTENCE_END, *before, word, *after, *mark), mark == ".", word[0] < "a")
    elif compound := _COMPOUND.fullmatch(chunk):
        before, word, hyphen, second, ending, after, mark = compound.groups("")
        if _NOT_IN_COMPOUNDS.isdisjoint((word.lower(), second.lower())):
            middle = (ending,) if ending else (hyphen, second)
            return Chunk((SENTENCE_END, *before, word, *middle, *after, *mark), mark == ".", word[0] < "a")
    return _split_by_rules(chunk)


_split_recent_chunk = lru_cache(1 << 17)(split_chunk)


def _split_by_rules(chunk: str) -> Chunk:
    tokens: list[str] = []
    for token in tokens_of(chunk):
        if tokens and tokens[-1] in _WIDE_STOPS and not _CLOSER.fullmatch(token):
            tokens.append(SENTENCE_END)
        tokens.append(token)
    last = next((token for token in reversed(tokens) if not _CLOSER.fullmatch(token)), "")
    return Chunk((SENTENCE_END, *tokens), bool(_STOP.fullmatch(last)), bool(_OPENS.match(chunk)))
