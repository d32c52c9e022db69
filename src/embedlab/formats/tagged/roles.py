"""How to know the column of a tagged file that holds the words, and the one that holds the tags."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from embedlab.formats.schemes import PLACEHOLDERS, is_typed, scheme_of
from embedlab.formats.tables.columns import Column
from embedlab.formats.tables.roles import Chosen, Role
from embedlab.formats.tagged.sentences import Wanted

TAGS = {
    "pos": r"[ux]?pos([ _-]?tags?)?",
    "chunk": r"chunks?([ _-]?tags?)?",
    "ner": r"(ner?|entity)([ _-]?(tag|label)s?)?",
    "mention": r"mentions?([ _-]?tags?)?",
}
ANY_TAG = r"((bio|iob2?)[ _-]?)?(tag|label)s?|bio|iob2?"

_NUMBERED = r"[ _.-]?(#|id|idx|index|no\.?|nr|num(ber)?|name)?"
SENTENCE = rf"(sent(ence)?|par(a|agraph)?){_NUMBERED}"
DOCUMENT = rf"(doc(ument)?|file|article|report|story|abstract|note){_NUMBERED}|pmid"

_PHRASES = {"NP", "VP", "PP"}
_NUMBERS = re.compile(r"[(\[]?-?\d+(\.\d*(e\+\d+)?)?([-:,_] ?\d+)?[)\]]?|[-_]?", re.IGNORECASE)
_PART_OF_SPEECH = re.compile(  # the Penn Treebank's and UD's, for words
    r"NNP?S?|VB[DGNPZ]?|(JJ|RB)[RS]?|PRP\$?|W(DT|P\$?|RB)|P?DT|CC|CD|EX|IN|MD|POS|RP|TO|UH"
    r"|ADJ|ADP|ADV|AUX|[CS]?CONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|VERB"
)


def roles_of(wanted: Wanted) -> tuple[Role, Role]:
    """The roles of the words and of the tags. Of several layers of spans, the fullest is preferred."""
    words = Role(
        "the words",
        "task.word_column",
        wanted.word_column,
        names=["(word|token|form)s?|wordform", "text"],  # the latter may be the whole sentence
        by_content=_words,
    )
    tags = Role(
        f"the tags of task={wanted.kind}",
        "task.tag_column",
        wanted.tag_column,
        names=[TAGS[wanted.kind]],
        hints=[ANY_TAG, *TAGS.values()],
        may_be_named=lambda column: any(column.cells),
        by_content=partial(_tags, wanted.kind),
        prefer=_fullest if wanted.spans else lambda columns: columns[-1],
        advice="" if wanted.spans else "spans, offsets and lemmas are not taken for parts of speech",
    )
    return words, tags


def are_tags(cells: Sequence[str]) -> bool:
    """Whether the cells are plainly tags, of spans or of a known set of parts of speech, and so not words."""
    times = Counter(cell for cell in cells if any(map(str.isalnum, cell)))
    known = sum(
        n for tag, n in times.items() if tag == "O" or is_typed(tag) or _PART_OF_SPEECH.fullmatch(tag)
    )
    return known > 0.7 * times.total() or _are_plainly_spans(cells)


def are_chunks(cells: Sequence[str]) -> bool:
    return any(tag[2:] in _PHRASES for tag in set(cells))


def _words(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The first column that is not numbers, not tags, and not far less varied than another."""
    sizes = {
        column: len(set(column.cells))
        for column in columns
        if not (_are_numbers(column.cells) or are_tags(column.cells))
    }
    most = max(sizes.values(), default=0)
    varied = [column for column, size in sizes.items() if 3 * size > most or (size > 1 and most < 30)]
    return varied[:1] or columns[:1]


def _tags(task: str, columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The columns that hold the task's kind of tags. Among those, one that is headed like tags wins."""
    words = chosen[0]
    assert words
    columns = [
        column for column in columns if any(column.cells) and not column.is_named(f"{SENTENCE}|{DOCUMENT}")
    ]
    columns = [column for column in columns if not set(column.cells) <= PLACEHOLDERS] or columns
    fitting = _parts_of_speech(columns, words) if task == "pos" else _spans(columns, task)
    return [column for column in fitting if column.is_named(ANY_TAG)] or fitting


def _parts_of_speech(columns: Sequence[Column], words: Column) -> Sequence[Column]:
    """The columns that are no spans, offsets or lemmas. Numbers are the ids of tags only as a last resort."""
    fitting = [
        column
        for column in columns
        if not (_are_plainly_spans(column.cells) or _are_offsets(column.cells) or _are_lemmas(column, words))
    ]
    if named := [column for column in fitting if column.is_named(ANY_TAG)]:
        return named
    fitting = [column for column in fitting if not _are_numbers(column.cells)] or fitting
    return [column for column in fitting if column.index > words.index or are_tags(column.cells)] or fitting


def _spans(columns: Sequence[Column], task: str) -> Sequence[Column]:
    """The columns of span tags, of chunks only for that task. If there are none, the last column."""
    schemes = {column: scheme for column in columns if (scheme := scheme_of(column.cells))}
    # Types alone, among placeholders, could as well be lemmas or notes.
    sure = [column for column, scheme in schemes.items() if scheme.name != "bare" or "O" in column.cells]
    spans = [column for column in sure if not _are_numbers(column.cells)] or list(schemes)
    of_the_task = [column for column in spans if are_chunks(column.cells) == (task == "chunk")]
    return of_the_task or spans or columns[-1:]


def _fullest(columns: Sequence[Column]) -> Column:
    """The layer with the most words inside spans, or the last of equals."""

    def words_in_spans(column: Column) -> int:
        scheme = scheme_of(column.cells)
        return len(column.cells) - sum(map(column.cells.count, {*scheme.outside, "*"})) if scheme else 0

    return max(reversed(columns), key=words_in_spans)


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(map(_NUMBERS.fullmatch, set(cells)))


def _are_offsets(cells: Sequence[str]) -> bool:
    """Whether the cells are numbers that mostly count up."""
    values = [int(match[0]) for cell in cells[:2000] if (match := re.search(r"\d{1,15}", cell))]
    rises = sum(a < b for a, b in pairwise(values))
    return len(values) > 3 and rises > 0.7 * (len(values) - 1) and _are_numbers(cells)


def _are_lemmas(column: Column, words: Column) -> bool:
    pairs = [
        (cell, word) for cell, word in zip(column.cells[:2000], words.cells, strict=False) if word.isalpha()
    ]
    return 2 * sum(cell[:3].lower() == word[:3].lower() for cell, word in pairs) > max(len(pairs), 2)


def _are_plainly_spans(cells: Sequence[str]) -> bool:
    """Whether the cells can only be span tags. Those of single words may resemble them, as NEG and O do."""
    scheme, tags = scheme_of(cells), set(cells)
    if any(tag[:2] == "B-" and tag[2:] in _PHRASES for tag in tags):
        return True
    if not scheme or scheme.name == "bare":
        return False
    if scheme.name == "brackets":
        return any("(" in tag and len(tag) > 1 for tag in tags)
    return bool(tags & scheme.outside) and any(re.search(r"\w[^\w\s]|\w_\w", tag) for tag in tags)
