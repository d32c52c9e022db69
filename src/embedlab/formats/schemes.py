"""The ways in which spans are written as tags. Each is rewritten as O, or one of BIESLU and a type: B-PER."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

PLACEHOLDERS = frozenset(["", "_", "-", "--", "*"])
"""What stands in a column that has no value."""

_PLACE = r"(?P<place>[BIESLUMW]|(?i:begin(?:ning)?|inside|end|last|single|unit))"
_LINK = r"(?: ?[-_:./|~+=\u2010-\u2015] ?| )"
_PATTERNS = {
    "prefixed": re.compile(rf"(?:{_PLACE}|(?P<low>[biesulmw])(?=.))(?:{_LINK}(?P<kind>.+))?"),
    "suffixed": re.compile(rf"(?P<kind>.+?){_LINK}(?:{_PLACE}|(?P<low>[biesulmw]))"),
    "joined": re.compile(r"(?P<place>[BI])(?P<kind>.+)(?P<low>)"),
}
_OUTSIDE = re.compile(
    r"(?i)0|_|--?|\*|o[-_]o|out(side)?|others?|none|null|nil|n/?a|no[-_ ]?(tag|entity|label)"
)
_BARE = re.compile(r"[^\W\d_][\w./ -]*")
_BRACKETS = re.compile(r"(\((?P<kind>[^()*]+))?\*?(?P<closes>\))?")
_PLACES = {"M": "I", "W": "S"}  # middle and whole


class BadTagError(Exception):
    """The tag at `index` is not of the scheme."""

    def __init__(self, index: int) -> None:
        self.index = index


class Scheme(NamedTuple):
    """A way to write spans: `prefixed`, `suffixed`, `joined` as in BPER, `brackets`, or `bare` as in PER."""

    name: str
    outside: frozenset[str] = frozenset("Oo")

    def standardise(self, tags: Sequence[str]) -> list[str]:
        """One sentence's tags, rewritten. Raises BadTagError for one that is not of the scheme."""
        if self.name == "brackets":
            return _from_brackets(tags)
        result = ["O" if tag in self.outside else _rewritten(tag, self.name) for tag in tags]
        if "" in result:
            raise BadTagError(result.index(""))
        return result


def scheme_of(tags: Iterable[str]) -> Scheme | None:
    """The scheme of most of the tags, or None if they are no spans.

    Another spelling than O stands for outside only where no tag is O.
    """
    times = Counter(tags)
    marks = {tag: n for tag, n in times.items() if ("*" in tag or "(" in tag) and _BRACKETS.fullmatch(tag)}
    others = times.total() - times["O"] - times["o"] - sum(marks.values())
    if sum(marks.values()) > others and (marks.keys() != {"*"} or not others):
        return Scheme("brackets")
    spelt = [tag for tag, _ in times.most_common() if _OUTSIDE.fullmatch(tag)]
    usual = {"O", "o"} & times.keys()
    names = frozenset(["O", "o"] if usual else ["O", "o", *spelt[:1]])
    outside = sum(times.pop(name, 0) for name in names)
    inside = times.total()
    for name in "prefixed", "suffixed":
        if 2 * sum(n for tag, n in times.items() if _PATTERNS[name].fullmatch(tag)) >= inside:
            return Scheme(name, names | {"0"})  # which is often typed for O
    if outside and all(tag[:1] in "BI" for tag in times) and len({tag[1:] for tag in times}) < len(times):
        return Scheme("joined", names)
    # Among parts of speech or lemmas, an O is rare, and no placeholder is the commonest value.
    common = 10 * outside > inside if usual else outside >= max(times.values())
    return Scheme("bare", names) if common and all(map(_BARE.fullmatch, times)) else None


def is_typed(tag: str) -> bool:
    """Whether the tag is plainly that of a span, as B-PER is."""
    return bool(re.match(r"[BIESLU]-\w", tag))


@lru_cache(4096)
def _rewritten(tag: str, scheme: str) -> str:
    """The tag in the standard form, or an empty string if it is not of the scheme."""
    if scheme == "bare":
        return "" if re.match("[BI]-", tag) else f"I-{tag}"
    if not (match := _PATTERNS[scheme].fullmatch(tag)):
        return ""
    place = (match["place"] or match["low"])[0].upper()
    return _PLACES.get(place, place) + (f"-{match['kind']}" if match["kind"] else "")


def _from_brackets(tags: Sequence[str]) -> list[str]:
    """The standard tags for `(PER*`, `*` and `*)`, and for the `(PER)` of one word."""
    result = []
    kind, opened = None, 0  # the type of the open span, and the index of its first tag
    for index, tag in enumerate(tags):
        match = _BRACKETS.fullmatch(tag)
        if not match or (match["kind"] and kind) or (match["closes"] and not (kind or match["kind"])):
            raise BadTagError(index)
        if match["kind"]:
            kind, opened = match["kind"], index
            result.append(f"B-{kind}")
        else:
            result.append(f"I-{kind}" if kind else "O")
        if match["closes"]:
            kind = None
    if kind:
        raise BadTagError(opened)
    return result
