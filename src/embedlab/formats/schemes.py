"""The ways in which spans are written as tags. Each is rewritten as O, or one of BIESLU and a type: B-PER."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

_STANDARD = re.compile(r"O|[BIESLU](-.+)?")
_PREFIXED = re.compile(r"(?P<place>[BIESLUMW])([-_](?P<kind>.+))?|(?P<low>[biesulmw])[-_](?P<rest>.+)")
_SUFFIXED = re.compile(r"(?P<kind>.+)[-_](?P<place>[BIESLUMW])")
_BARE = re.compile(r"[^\W\d_][\w./-]*")
_BRACKETS = re.compile(r"(\((?P<kind>[^()*]+))?\*?(?P<closes>\))?")
_PLACES = {"M": "I", "W": "S"}  # middle and whole


class BadTagError(Exception):
    def __init__(self, index: int) -> None:
        self.index = index


def are_span_tags(tags: Iterable[str]) -> bool:
    """Whether there is an O and a typed tag such as B-PER, and nothing else."""
    distinct = set(tags)
    return "O" in distinct and any("-" in tag for tag in distinct) and all(map(_STANDARD.fullmatch, distinct))


def scheme_of(tags: Iterable[str]) -> str | None:
    """What most of a column's tags are: `prefixed`, `suffixed`, `brackets`, or `bare` types such as PER."""
    times = Counter(tags)
    outside = times.pop("O", 0) + times.pop("o", 0)
    inside = times.total()
    if (
        2 * sum(n for tag, n in times.items() if ("*" in tag or "(" in tag) and _BRACKETS.fullmatch(tag))
        > inside
    ):
        return "brackets"
    for name, pattern in ("prefixed", _PREFIXED), ("suffixed", _SUFFIXED):
        if 2 * sum(n for tag, n in times.items() if pattern.fullmatch(tag)) >= inside:
            return name
    # Among parts of speech or lemmas, an O is rare.
    return "bare" if 10 * outside > inside and all(map(_BARE.fullmatch, times)) else None


def standardise(tags: Sequence[str], scheme: str | None) -> list[str]:
    """One sentence's tags. Raises BadTagError for one that is not of the scheme."""
    if scheme == "brackets":
        return _from_brackets(tags)
    rewrite: Callable[[str], str | None] = _REWRITERS.get(scheme or "", _from_prefixed)
    result = ["O" if tag in ("O", "o") else rewrite(tag) or "" for tag in tags]
    if "" in result:
        raise BadTagError(result.index(""))
    return result


def _joined(place: str, kind: str | None) -> str:
    return _PLACES.get(place, place) + (f"-{kind}" if kind else "")


@lru_cache(4096)
def _from_prefixed(tag: str) -> str | None:
    match = _PREFIXED.fullmatch(tag)
    return match and _joined(match["place"] or match["low"].upper(), match["kind"] or match["rest"])


def _from_suffixed(tag: str) -> str | None:
    match = _SUFFIXED.fullmatch(tag)
    return match and _joined(match["place"], match["kind"])


def _from_bare(tag: str) -> str | None:
    return None if re.match("[BI]-", tag) else f"I-{tag}"


def _from_brackets(tags: Sequence[str]) -> list[str]:
    """`(PER*`, `*`, `*)`, or `(PER)` for one word."""
    result, kind, opened = [], None, 0
    for index, tag in enumerate(tags):
        match = _BRACKETS.fullmatch(tag)
        if not match or (match["kind"] and kind) or (match["closes"] and not (kind or match["kind"])):
            raise BadTagError(index)
        if match["kind"]:
            kind, opened = match["kind"], index
        result.append(f"{'B' if match['kind'] else 'I'}-{kind}" if kind else "O")
        kind = None if match["closes"] else kind
    if kind:
        raise BadTagError(opened)
    return result


_REWRITERS = {"suffixed": _from_suffixed, "bare": _from_bare}
