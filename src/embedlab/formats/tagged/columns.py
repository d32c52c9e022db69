"""A word and its tags on each line, and an empty line after each sentence, or a column that numbers them."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from sys import intern

from embedlab.errors import FormatError
from embedlab.formats.schemes import is_typed, scheme_of
from embedlab.formats.source import InputFile, OnRead, ignore_progress
from embedlab.formats.tables.columns import Column, number
from embedlab.formats.tables.dialect import Row
from embedlab.formats.tables.header import Schema, columns_of
from embedlab.formats.tables.read import stream_table, usual_width
from embedlab.formats.tables.roles import choose
from embedlab.formats.tagged.roles import DOCUMENT, SENTENCE, are_chunks, roles_of
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags
from embedlab.system import progress

_COMMENT = re.compile(r"# ?(newdoc|newpar|(begin|end) document)\b|# [\w.: -]+ =( |$)")


class ColumnFile:
    """A file with a word on each row, whose layout follows from its first rows. `rows` can be run once."""

    def __init__(self, source: InputFile, wanted: Wanted, on_read: OnRead = ignore_progress) -> None:
        words, tags = roles_of(wanted)
        self.table = table = stream_table(source, Schema([words, tags], least_names=2), on_read)
        data = [row for row in table.rows if not row.text.startswith("#")] or table.rows
        # A type with a space in it makes its rows wider than those outside any span.
        self.width = usual_width(row for row in data if row.cells[-1:] == ["O"] and row.cells[1:])
        if not any(map(self._has_spaced_type, data)):
            self.width = max(2, usual_width(data))
        self._sentence_ids = [column.index for column in table.named(SENTENCE) if column.index < self.width]
        self._document_ids = [column.index for column in table.named(DOCUMENT) if column.index < self.width]
        self._position: int | None = None  # the column that counts the words of each sentence
        sample = list(self._marked(table.rows))
        self.columns = columns_of([row for row, _, _ in sample], self.width, table.header)
        self.word = choose(source, self.columns, [words])[0].index
        if not any(begins for _, begins, _ in sample[1:]):
            self._find_numbering(self.columns[: self.word])

    def rows(self) -> Iterator[tuple[Row, bool, int]]:
        """Each word's row, whether it begins a sentence, and the number of its document."""
        return self._marked(chain(self.table.rows, self.table.rest))

    def _marked(self, rows: Iterable[Row]) -> Iterator[tuple[Row, bool, int]]:
        """The rows as `rows` gives them.

        Among the ids of sentences and documents, an empty cell repeats the one above.
        """
        header = [cell.lower() for cell in self.table.header]
        no_ids = dict.fromkeys(self._document_ids + self._sentence_ids, "")
        ids = no_ids  # the latest value in each column of ids
        document, position = 0, -1.0
        within = False  # a sentence
        for row in rows:
            cells = row.cells
            if row.text.startswith("#") and _is_comment(row, self.width, within):
                if "newdoc" in row.text or "begin document" in row.text:
                    document += 1
                continue
            if not cells:
                within = False
                continue
            # Files that were joined repeat their header.
            if "-DOCSTART-" in cells[:2] or (header and [cell.lower() for cell in cells] == header):
                document += 1
                within, ids = False, no_ids
                continue
            if len(cells) != self.width:
                cells = self._fitted(row)
                row = row._replace(cells=cells)
            if ids:
                changed = {at: cells[at] for at in ids if cells[at] not in ("", ids[at])}
                if any(ids[at] for at in changed if at in self._document_ids):
                    document += 1
                ids = ids | changed
                # An empty row within one numbered sentence is astray.
                within = not changed and (within or any(cells[at] for at in self._sentence_ids))
            if self._position is not None:
                before = position
                position = number(cells[self._position]) or 0
                within = within and position > before
            yield row, not within, document
            within = True

    def _fitted(self, row: Row) -> list[str]:
        """The cells of a row of another width, if a spaced type or empty last cells explain that."""
        cells, width, source = row.cells, self.width, self.table.source
        if self._has_spaced_type(row):
            return [*cells[: width - 1], " ".join(cells[width - 1 :])]
        if len(cells) > width and not any(cells[width:]):
            return cells[:width]
        usual = next((other.line for other in self.table.rows if len(other.cells) == width), None)
        if len(cells) > 1 and usual is not None:
            raise FormatError(source, row.line, f"{len(cells)} columns, but line {usual} has {width}")
        bare = next((other for other in (row, *self.table.rows) if len(other.cells) == 1), row)
        raise FormatError(source, bare.line, f"{bare.cells[0][:60]!r} has no tag")

    def _has_spaced_type(self, row: Row) -> bool:
        """Whether the row ends in a tag such as `B-Public Body`, which was cut at its spaces."""
        if not 0 < self.width < len(row.cells):
            return False
        tag, *rest = row.cells[self.width - 1 :]
        are_words = all(cell[:1].isalpha() and cell != "O" and not is_typed(cell) for cell in rest)
        return are_words and is_typed(tag) and row.text.rstrip().endswith(" ".join([tag, *rest]))

    def _find_numbering(self, columns: Sequence[Column]) -> None:
        """Look for the words' positions, or for sentence ids without a heading, to part the sentences by."""
        for column in columns:
            if all(map(str.isdecimal, column.cells)):
                steps = [float(b) - float(a) for a, b in pairwise(column.cells)]
                if 2 * steps.count(0) > len(steps):
                    self._sentence_ids.append(column.index)
                elif 2 * sum(step > 0 for step in steps) > len(steps) and min(steps) < 0:
                    self._position = column.index


def read_columns(source: InputFile, wanted: Wanted) -> Tagged:
    """The sentences of a column file.

    The tags' column is chosen by all its cells, since spans may be rare.
    """
    file = ColumnFile(source, wanted)
    cells: list[list[str]] = [[] for _ in range(file.width)]
    lines = array("i")
    starts, documents = [], []
    for row, begins, document in file.rows():
        if begins:
            starts.append(len(lines))
            documents.append(document)
        lines.append(row.line)
        for own, cell in zip(cells, row.cells, strict=True):
            own.append(intern(cell))
    if not lines:
        return Tagged([], "")
    word_role, tag_role = roles_of(wanted)
    columns = [Column(column.index, column.name, cells[column.index]) for column in file.columns]
    word, tag = choose(source, columns, [word_role.set_to(file.word + 1), tag_role])
    words, tags = cells[word.index], cells[tag.index]
    if "" in words:
        raise FormatError(source, lines[words.index("")], "the word is empty")
    if "" in tags:
        raise FormatError(source, lines[tags.index("")], f"{words[tags.index('')]!r} has no tag")
    if 2 * sum(cell.count(" ") > 2 for cell in word.sample) > len(word.sample):
        cause = "a line holds a whole sentence: give a word and its tag on each line, or JSON Lines"
        raise FormatError(source, lines[0], cause)
    scheme = scheme_of(tags) if wanted.spans else None
    if wanted.kind == "ner" and wanted.tag_column is None and scheme and are_chunks(tags):
        progress.warn(f"The tags of {source} look like chunks, not like named entities.")

    sentences = []
    for (start, stop), document in zip(pairwise([*starts, len(lines)]), documents, strict=True):
        own = tags[start:stop]
        if wanted.spans:
            own = span_tags(source, own, lines[start:stop], scheme, header=True)
        sentences.append(TaggedSentence(words[start:stop], own, document))
    reading = f"columns, with the words in column {word.index + 1} and the tags in column {tag.index + 1}"
    return Tagged(sentences, reading, None if file.table.header else (file.width, tag.index + 1))


def _is_comment(row: Row, width: int, within: bool) -> bool:
    """Whether a row that begins with # is a comment, and not a word. `within` says if a sentence is open."""
    if len(row.cells) != width and not within and re.match(r"#\s*\S", row.text):
        return True
    could_be_a_word = len(row.cells) == width and within and "document" not in row.cells
    return bool(_COMMENT.match(row.text)) and not could_be_a_word
