"""The Penn Treebank's parts of speech: from the trees of .mrg files, and the word/TAG of .pos files."""

import re
from itertools import chain
from sys import intern

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted

_TRACE = "-NONE-"
_LEAF = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|[()]|[^\s()]+")
_NOTICE = "*x*"  # begins the lines of the copyright notice
_SLASHED = re.compile(r".+/[^/\s]+")
_CLOSERS = {"''", ")", "-RRB-"}
_AS_IN_TREES = {"(": "-LRB-", ")": "-RRB-"}


def are_trees(lines: list[str]) -> bool:
    if len({len(line.split()) for line in lines}) == 1 and not all(line.startswith("(") for line in lines):
        return False  # columns, whose first word is a bracket
    text = " ".join(line for line in lines if not line.startswith(_NOTICE))
    return bool(re.match(r"\s*\(\s*[^\s()]*\s*\(\s*[^\s()]+\s*(\(|[^\s()]+\s*\))", text))


def are_slashed(lines: list[str]) -> bool:
    items = [item for line in lines for item in _items(line)]
    return sum(bool(_SLASHED.fullmatch(item)) for item in items) > 0.8 * len(items)


def read_trees(source: InputFile, wanted: Wanted) -> Tagged:
    """The leaves of each tree as a sentence, without traces."""
    _check(source, wanted)
    text = "\n".join("" if line.startswith(_NOTICE) else line for _, line in source.lines())
    sentences, leaves = [], []
    depth = opened = 0  # the open brackets, and where the outermost is
    previous = ""

    def fault(at: int, cause: str) -> FormatError:
        return FormatError(source, 1 + text.count("\n", 0, at), cause)

    for match in _LEAF.finditer(text):
        if match[1]:
            if match[1] != _TRACE:
                leaves.append((match[2], match[1]))
        elif match[0] in "()":
            opened = opened if depth else match.start()
            depth += 1 if match[0] == "(" else -1
            if depth < 0:
                raise fault(match.start(), "a bracket closes that was never opened")
        elif previous != "(":
            raise fault(match.start(), f"{match[0][:40]!r} has no tag, as in (NN word)")
        if depth == 0 and leaves:
            sentences.append(_sentence(leaves))
            leaves = []
        previous = match[0]
    if depth:
        raise fault(opened, "the tree that starts here is never closed")
    return Tagged(sentences, "bracketed trees")


def read_slashed(source: InputFile, wanted: Wanted) -> Tagged:
    """The sentences of word/TAG items.

    A line is a sentence, unless noun phrases are in square brackets, as in the Treebank. There an empty line
    parts sentences, but also two phrases in a row.
    """
    _check(source, wanted)
    phrased = any(line.startswith(("[ ", "=====")) for _, line in source.lines())
    sentences: list[TaggedSentence] = []
    leaves: list[tuple[str, str]] = []
    gap = after_phrase = False
    for number, line in chain(source.lines(), [(0, "=====")]):
        if not line.strip():
            gap = True
            continue
        stopped = next((tag for _, tag in reversed(leaves) if tag not in _CLOSERS), "") == "."
        between_phrases = after_phrase and line.startswith("[ ") and not stopped
        if leaves and (not phrased or line.startswith("=====") or (gap and not between_phrases)):
            sentences.append(_sentence(leaves))
            leaves = []
        for item in _items(line):
            if not _SLASHED.fullmatch(item):
                raise FormatError(source, number, f"{item[:40]!r} has no tag, as in word/NN")
            word, _, tag = item.rpartition("/")
            tag = tag.partition("|")[0] or tag  # of two that the annotators allowed
            if tag != _TRACE:
                leaves.append((word, _AS_IN_TREES.get(tag, tag)))
        gap = False
        after_phrase = line.rstrip().endswith(" ]")
    return Tagged(sentences, "word/TAG")


def _items(line: str) -> list[str]:
    if line.startswith((_NOTICE, "=====")):
        return []
    return [item for item in line.split() if item not in ("[", "]")]


def _sentence(leaves: list[tuple[str, str]]) -> TaggedSentence:
    return TaggedSentence([intern(word) for word, _ in leaves], [intern(tag) for _, tag in leaves])


def _check(source: InputFile, wanted: Wanted) -> None:
    if wanted.spans:
        raise EmbedlabError(f"{source} gives parts of speech, and no tags for task={wanted.kind}.")
