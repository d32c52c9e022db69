"""Coreference brackets, flattened to B, I and O over the outermost mentions."""

import re
from collections import defaultdict
from collections.abc import Sequence

from embedlab.errors import FormatError
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.sentences import TaggedSentence

# "(7", "7)" or "(7)". CoNLL-U may put attributes after the entity's id: "(7-person-new".
_BRACKET = re.compile(r"(?P<opens>\()?(?P<entity>[^()|-]+)[^()|]*(?P<closes>\))?")


def flatten(
    source: InputFile, words: Sequence[str], brackets: Sequence[str], lines: Sequence[int]
) -> TaggedSentence:
    """The sentence with its outermost mentions as tags, given each word's brackets and line."""
    starts: dict[str, list[int]] = defaultdict(list)  # one stack an entity: mentions of two may cross
    mentions: list[tuple[int, int]] = []
    for index, text in enumerate(brackets):
        for bracket in _BRACKET.finditer(text):
            entity = bracket["entity"]
            if bracket["opens"]:
                starts[entity].append(index)
            if bracket["closes"]:
                if not starts[entity]:
                    raise FormatError(source, lines[index], f"a mention of {entity} ends but never began")
                mentions.append((starts[entity].pop(), index + 1))
    for entity, stack in starts.items():
        if stack:
            raise FormatError(source, lines[stack[0]], f"a mention of {entity} does not end in its sentence")

    tags = ["O"] * len(words)
    free = 0
    for start, end in sorted(mentions, key=lambda span: (span[0], -span[1])):
        if start >= free:
            tags[start:end] = ["B"] + ["I"] * (end - start - 1)
            free = end
    return TaggedSentence(list(words), tags, dropped=len(mentions) - tags.count("B"))
