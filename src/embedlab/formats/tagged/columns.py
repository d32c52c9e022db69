"""A word and its tags on each line, and an empty line after each sentence, or a column that numbers them."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from sys import intern

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.schemes import is_typed, scheme_of
from embedlab.formats.source import InputFile, OnRead
from embedlab.formats.table import MOST_HEADINGS, Row, chosen_column, number, read_table, shown, usual_width
from embedlab.formats.tagged import choice
from embedlab.formats.tagged.headings import ANY_TAG, DOCUMENT, SENTENCE, TAGS, WORDS
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags

_COMMENT = re.compile(r"# ?(newdoc|newpar|(begin|end) document)\b|# [\w.: -]+ =( |$)")
_ROWS_TO_JUDGE = 5000


class Columns:
    """The layout follows from the first rows. `rows` can be run once."""

    def __init__(self, source: InputFile, wanted: Wanted, on_read: OnRead = lambda position: None) -> None:
        self.source, rows = source, read_table(source, 2, on_read)
        first = list(islice(rows, _ROWS_TO_JUDGE))
        start, self.names = _header(first, wanted)
        self._first, self._rest = first[start:], rows
        data = [row for row in self._first if not row.text.startswith("#")] or self._first
        # A type with a space in it makes its rows wider than those outside any span.
        self.width = usual_width(row for row in data if row.cells[-1:] == ["O"] and row.cells[1:])
        if not any(map(self._has_spaced_type, data)):
            self.width = max(2, usual_width(data))
        self._markers, self._documents = (
            [index for index, name in enumerate(self.names[: self.width]) if heading.fullmatch(name)]
            for heading in (SENTENCE, DOCUMENT)
        )
        self._position: int | None = None
        self.sample = list(self._marked(self._first))
        columns = list(zip(*(row.cells for row, *_ in self.sample), strict=True))
        word = chosen_column(source, "task.word_column", wanted.word_column, self.names, self.width)
        self.word = choice.word_column(columns, self.names) if word is None else word
        if not any(begins for _, begins, _ in self.sample[1:]):
            self._find_numbering(columns[: self.word])

    def rows(self) -> Iterator[tuple[Row, bool, int]]:
        """Each word's row, whether it begins a sentence, and the number of its document."""
        return self._marked(chain(self._first, self._rest))

    def _marked(self, rows: Iterable[Row]) -> Iterator[tuple[Row, bool, int]]:
        """Among the columns that number sentences and documents, an empty cell repeats the one above."""
        width, keys = self.width, self._documents + self._markers
        document, within, marks, position = 0, False, dict.fromkeys(keys, ""), -1.0
        for row in rows:
            cells = row.cells
            if row.text.startswith("#") and _is_comment(row, width, within):
                document += "newdoc" in row.text or "begin document" in row.text
                continue
            if not cells or "-DOCSTART-" in cells[:2]:
                document, within = document + bool(cells), False
                marks = dict.fromkeys(keys, "") if cells else marks
                continue
            if self.names and [cell.lower() for cell in cells] == self.names:  # files that were joined
                document, within, marks = document + 1, False, dict.fromkeys(keys, "")
                continue
            if len(cells) != width:
                row = row._replace(cells=(cells := self._fitted(row)))
            if keys:
                changed = [key for key in keys if cells[key] not in ("", marks[key])]
                document += any(marks[key] for key in changed if key in self._documents)
                marks |= {key: cells[key] for key in changed}
                # An empty row within one numbered sentence is astray.
                within = not changed and (within or any(cells[key] for key in self._markers))
            if self._position is not None:
                before, position = position, number(cells[self._position]) or 0
                within = within and position > before
            yield row, not within, document
            within = True

    def _fitted(self, row: Row) -> list[str]:
        cells, width = row.cells, self.width
        if self._has_spaced_type(row):
            return [*cells[: width - 1], " ".join(cells[width - 1 :])]
        if len(cells) > width and not any(cells[width:]):
            return cells[:width]
        usual = next((other.line for other in self._first if len(other.cells) == width), None)
        if len(cells) == 1 or usual is None:
            bare = row if len(cells) == 1 else next((r for r in self._first if len(r.cells) == 1), row)
            raise FormatError(self.source, bare.line, f"{bare.cells[0][:60]!r} has no tag")
        raise FormatError(self.source, row.line, f"{len(cells)} columns, but line {usual} has {width}")

    def _has_spaced_type(self, row: Row) -> bool:
        tag, *rest = row.cells[self.width - 1 :] or [""]
        words = all(cell[:1].isalpha() and cell != "O" and not is_typed(cell) for cell in rest)
        return bool(
            self.width
            and rest
            and words
            and is_typed(tag)
            and row.text.rstrip().endswith(" ".join([tag, *rest]))
        )

    def _find_numbering(self, columns: Sequence[Sequence[str]]) -> None:
        """Where nothing else parts the sentences: the words' positions, or else ids that no header names."""
        for index, cells in enumerate(columns):
            if all(map(str.isdecimal, cells)):
                steps = [float(b) - float(a) for a, b in pairwise(cells)]
                if 2 * steps.count(0) > len(steps):
                    self._markers.append(index)
                elif 2 * sum(step > 0 for step in steps) > len(steps) and min(steps) < 0:
                    self._position = index


def read_columns(source: InputFile, wanted: Wanted) -> Tagged:
    file = Columns(source, wanted)
    columns: list[list[str]] = [[] for _ in range(file.width)]
    lines, starts, documents = array("i"), [], []
    for row, begins, document in file.rows():
        if begins:
            starts.append(len(lines))
            documents.append(document)
        lines.append(row.line)
        for column, cell in zip(columns, row.cells, strict=True):
            column.append(intern(cell))
    if not lines:
        return Tagged([], "")
    word, first_rows = file.word, shown(row for row, *_ in file.sample)
    tag = chosen_column(source, "task.tag_column", wanted.tag_column, file.names, file.width)
    if tag is None:
        tag = choice.tag_column(source, wanted.task, columns, file.names, word, first_rows)
    if tag == word:
        raise EmbedlabError(f"Column {word + 1} of {source} cannot be both the words and the tags.")
    words, tags = columns[word], columns[tag]
    if "" in words:
        raise FormatError(source, lines[words.index("")], "the word is empty")
    if "" in tags:
        raise FormatError(source, lines[tags.index("")], f"{words[tags.index('')]!r} has no tag")
    if 2 * sum(cell.count(" ") > 2 for cell in words[:_ROWS_TO_JUDGE]) > len(words[:_ROWS_TO_JUDGE]):
        cause = "a line holds a whole sentence: give a word and its tag on each line, or JSON Lines"
        raise FormatError(source, lines[0], cause)

    scheme, result = scheme_of(tags) if wanted.spans else None, []
    for (start, stop), document in zip(pairwise([*starts, len(lines)]), documents, strict=True):
        part = tags[start:stop]
        part = span_tags(source, part, lines[start:stop], scheme, header=True) if wanted.spans else part
        result.append(TaggedSentence(words[start:stop], part, document))
    return Tagged(
        result,
        f"columns, with the words in column {word + 1} and the tags in column {tag + 1}",
        None if file.names else (file.width, tag + 1),
    )


def _header(rows: Sequence[Row], wanted: Wanted) -> tuple[int, list[str]]:
    """The first row of data, and the columns' names in lower case, if they have any."""
    given = [name.lower() for name in (wanted.word_column, wanted.tag_column) if isinstance(name, str)]
    for index, row in enumerate(rows[: MOST_HEADINGS + 1]):
        names = [cell.lower() for cell in row.cells]
        tags = any(pattern.fullmatch(name) for name in names for pattern in (*TAGS.values(), ANY_TAG))
        if (tags and any(map(WORDS.fullmatch, names))) or (given and set(given) & set(names)):
            above = {
                len(other.cells)
                for other in rows[:index]
                if not other.text.startswith("#") and all(other.cells)
            }
            if len(names) not in above:  # or else it is a row of data, with a word such as "Word"
                return index + 1, names
    return 0, []


def _is_comment(row: Row, width: int, within: bool) -> bool:
    if len(row.cells) != width and not within and re.match(r"#\s*\S", row.text):
        return True
    return bool(_COMMENT.match(row.text)) and (
        len(row.cells) != width or not within or "document" in row.cells
    )
