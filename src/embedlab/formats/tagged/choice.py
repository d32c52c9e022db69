"""Which column of a tagged file holds the words, and which the tags, where no setting says."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from embedlab.errors import EmbedlabError
from embedlab.formats.schemes import PLACEHOLDERS, is_typed, scheme_of
from embedlab.formats.tagged.headings import ANY_TAG, DOCUMENT, SENTENCE, TAGS, WORDS
from embedlab.system import progress

Column = Sequence[str]

_PHRASES = {"NP", "VP", "PP"}
_NUMBERS = re.compile(r"[(\[]?-?\d+(\.\d*(e\+\d+)?)?([-:,_] ?\d+)?[)\]]?|[-_]?", re.IGNORECASE)
_PART_OF_SPEECH = re.compile(  # the Penn Treebank's and UD's, for words
    r"NNP?S?|VB[DGNPZ]?|(JJ|RB)[RS]?|PRP\$?|W(DT|P\$?|RB)|P?DT|CC|CD|EX|IN|MD|POS|RP|TO|UH"
    r"|ADJ|ADP|ADV|AUX|[CS]?CONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|VERB"
)


def are_tags(cells: Column) -> bool:
    """Whether they are plainly tags, of spans or of a known set of parts of speech, and so not words."""
    times = Counter(cell for cell in cells if any(map(str.isalnum, cell)))
    known = sum(
        n for tag, n in times.items() if tag == "O" or is_typed(tag) or _PART_OF_SPEECH.fullmatch(tag)
    )
    return known > 0.7 * times.total() or _are_plainly_spans(cells)


def word_column(columns: Sequence[Column], names: Sequence[str]) -> int:
    """The one so named, or else the first that is not numbers, tags, or far less varied than another."""
    if named := [index for index, name in enumerate(names[: len(columns)]) if WORDS.fullmatch(name)]:
        return min(named, key=lambda index: names[index] == "text")  # which may be the whole sentence
    texts = [index for index, cells in enumerate(columns) if not _are_numbers(cells)]
    sizes = {index: len(set(columns[index])) for index in texts if not are_tags(columns[index])}
    most = max(sizes.values(), default=0)
    return next((i for i, size in sizes.items() if 3 * size > most or (size > 1 and most < 30)), 0)


def tag_column(
    source: object, task: str, columns: Sequence[Column], names: Sequence[str], word: int, first_rows: str
) -> int:
    """The one so named, or else the last that holds the task's kind of tags; of layers, the fullest."""
    named = dict(enumerate(names))
    others = {
        index: cells
        for index, cells in enumerate(columns)
        if index != word
        and any(cells)
        and not any(heading.fullmatch(named.get(index, "")) for heading in (SENTENCE, DOCUMENT))
    }
    if not others:
        raise EmbedlabError(f"{source} has words but no column of tags.")
    specific, general = (
        [index for index in others if heading.fullmatch(named.get(index, ""))]
        for heading in (TAGS[task], ANY_TAG)
    )
    filled = {index: cells for index, cells in others.items() if not set(cells) <= PLACEHOLDERS} or others
    fitting = specific or (
        _of_words(source, filled, columns[word], word, general, first_rows)
        if task == "pos"
        else _of_spans(source, filled, task)
    )
    fitting = [index for index in fitting if index in general] or fitting
    chosen = fitting[-1] if task == "pos" else max(fitting[::-1], key=lambda i: _in_spans(columns[i]))
    if fitting[1:]:
        progress.warn(
            f"Columns {' and '.join(str(index + 1) for index in fitting)} of {source} could each hold the "
            f"tags, as in {first_rows}. Column {chosen + 1} is taken, as the "
            f"{'last' if task == 'pos' else 'fullest layer'}: task.tag_column names another."
        )
    return chosen


def _of_words(
    source: object, columns: Mapping[int, Column], words: Column, word: int, named: Sequence[int], rows: str
) -> list[int]:
    """Numbers can be the ids of tags, but only where there is no other choice, and unless they count up."""
    kinds = {
        index: "spans"
        if _are_plainly_spans(cells)
        else "offsets"
        if _are_numbers(cells) and _count_up(cells)
        else "lemmas"
        if _are_lemmas(cells, words)
        else ""
        for index, cells in columns.items()
    }
    fitting = [index for index, kind in kinds.items() if not kind]
    if not fitting:
        raise EmbedlabError(
            f"The last column of {source} holds {kinds[max(kinds)]}, not the tags that task=pos needs, as in "
            f"{rows}. If they are, insist with task.tag_column={max(kinds) + 1}."
        )
    fitting = [index for index in fitting if index in named or not _are_numbers(columns[index])] or fitting
    return [
        index for index in fitting if index > word or index in named or are_tags(columns[index])
    ] or fitting


def _of_spans(source: object, columns: Mapping[int, Column], task: str) -> list[int]:
    schemes = {index: scheme for index, cells in columns.items() if (scheme := scheme_of(cells))}
    # Types alone, among placeholders, could as well be lemmas or notes.
    sure = {i for i, found in schemes.items() if found.name != "bare" or "O" in columns[i]}
    spans = {index for index in sure if not _are_numbers(columns[index])} or set(schemes)
    phrases = {index for index in spans if any(tag[2:] in _PHRASES for tag in set(columns[index]))}
    fitting = sorted((phrases if task == "chunk" else spans - phrases) or spans or [max(columns)])
    if task == "ner" and fitting[-1] in phrases:
        progress.warn(f"The tags of {source} look like chunks, not like named entities.")
    return fitting


def _in_spans(cells: Column) -> int:
    scheme = scheme_of(cells)
    return len(cells) - sum(map(cells.count, {*scheme.outside, "*"})) if scheme else 0


def _are_numbers(cells: Column) -> bool:
    return all(map(_NUMBERS.fullmatch, set(cells)))


def _count_up(cells: Column) -> bool:
    values = [int(match[0]) for cell in cells[:2000] if (match := re.search(r"\d{1,15}", cell))]
    return len(values) > 3 and sum(a < b for a, b in pairwise(values)) > 0.7 * (len(values) - 1)


def _are_lemmas(cells: Column, words: Column) -> bool:
    pairs = [(cell, word) for cell, word in zip(cells[:2000], words, strict=False) if word.isalpha()]
    return 2 * sum(cell[:3].lower() == word[:3].lower() for cell, word in pairs) > max(len(pairs), 2)


def _are_plainly_spans(cells: Column) -> bool:
    """Tags of single words may look like spans too, as NEG and O do, or B-NR and E-NR."""
    scheme, tags = scheme_of(cells), set(cells)
    if any(tag[:2] == "B-" and tag[2:] in _PHRASES for tag in tags):
        return True
    if not scheme or scheme.name == "bare":
        return False
    if scheme.name == "brackets":
        return any("(" in tag and len(tag) > 1 for tag in tags)
    return bool(tags & scheme.outside) and any(re.search(r"\w[^\w\s]|\w_\w", tag) for tag in tags)
