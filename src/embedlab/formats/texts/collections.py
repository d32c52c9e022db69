"""Documents or queries by their ids, and judgements of relevance."""

from collections.abc import Sequence

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import InputFile
from embedlab.formats.tables.columns import Column, number
from embedlab.formats.tables.header import Schema, heads_numbers
from embedlab.formats.tables.read import Table, load_table
from embedlab.formats.tables.roles import Chosen, Given, Role, choose
from embedlab.formats.texts.labelled import TITLES, text_roles
from embedlab.formats.texts.records import some
from embedlab.system import progress

Judgements = dict[str, dict[str, int]]  # query -> document -> its grade

_IDS = "id|docid|doc_id|docno|pid|qid|query[_-]id|corpus[_-]id"
_OTHER_IDS = ".+[ _-]id"
_TEXTS = "contents?|body|passage|document|abstract|query|question"
_JUDGED = {
    "the query's id": "(query|q_?id|topic|question).*",
    "the document's id": "(doc|corpus|passage|article|[dp]_?id).*",
    "the grade": "(rel|score|grade|label|judge?ment|rating).*",
}
_RANK = ".*(?<![a-z])(rank(ing)?|pos(ition)?|order|place)(?![a-z]).*"
_JUDGEMENT = "a judgement is a query's id, a document's id and a whole number, as in `q1 0 d7 1`"
_QUERIES_TO_JUDGE = 3


def read_texts(
    source: InputFile,
    text_column: Given | Sequence[Given] = None,
    *,
    needs_ids: bool = True,
    prefix: str = "",
) -> dict[str, str]:
    """The texts of a table by their ids. A title goes before its text, unless `text_column` is given.

    Unless it `needs_ids`, a table may have none. A row then has the `prefix` and the number of its line.
    """
    of_id = Role("the id", names=["_id", _IDS, _OTHER_IDS], by_content=_ids, advice="head it `id`")
    of_text = [Role("the text", names=["text", _TEXTS], by_content=_prose, advice="head it `text`")]
    if text_column:
        of_text = text_roles("task.text_column", text_column)
    table = load_table(source, Schema([of_id, *of_text], has_texts=True, is_heading=_heads_ids))
    key = None
    if needs_ids or _has_ids(table, of_id):
        key, *read = choose(source, table.columns, [of_id, *of_text])
    else:
        read = choose(source, table.columns, of_text)
        progress.once("A row without an id is named by the number of its line. A column `id` gives your own.")
    if not text_column:
        (text,) = read
        read = [*(title for title in table.named(TITLES)[:1] if title not in (key, text)), text]
        if unread := [
            column.name for column in table.columns if column.is_prose and column not in (key, *read)
        ]:
            progress.warn(f"{source}: the text is the column {text}, and {some(unread)} is not read.")
    texts: dict[str, str] = {}
    for line, cells, _ in table.rows:
        name = cells[key.index] if key else f"{prefix}{line}"
        if not name or name in texts:
            raise FormatError(source, line, f"the id {name[:40]!r} is empty or repeated")
        texts[name] = " ".join(filter(None, (cells[column.index] for column in read)))
    return texts


def read_judgements(source: InputFile) -> Judgements:
    """The judgements of a table with a header, or else in TREC's order: `query 0 document grade`.

    The column of zeros may be missing.
    """
    roles = [
        Role(
            title,
            names=[name],
            may_be_named=lambda column: not column.is_named(_RANK),
            by_content=_in_trecs_order,
            advice=f"{_JUDGEMENT}, and a header should call these query_id, doc_id and relevance",
        )
        for title, name in _JUDGED.items()
    ]
    table = load_table(source, Schema(roles, least_names=3, is_heading=heads_numbers))
    ranks = table.named(_RANK)
    if ranks and not roles[2].named_among(table.columns):
        raise EmbedlabError(
            f"{source} has the column {ranks[0]}, and a rank is not a grade: give a column relevance, "
            "which is higher for better documents and 0 for those that do not count."
        )
    columns = choose(source, table.columns, roles)
    judgements: Judgements = {}
    for line, cells, _ in table.rows:
        query, document, cell = (cells[column.index] for column in columns)
        grade = number(cell)
        if not (query and document) or grade is None or grade % 1:
            raise FormatError(source, line, _JUDGEMENT)
        if judgements.setdefault(query, {}).setdefault(document, int(grade)) != grade:
            raise FormatError(source, line, "an earlier line gives this query and document another grade")
    if not roles[2].named_among(columns) and _are_ranks(judgements):
        raise EmbedlabError(
            f"{source} counts each query's documents off, as ranks do, and a rank is not a grade: give "
            "grades, which are higher for better documents, or if these are such, head their column "
            "relevance."
        )
    return judgements


def _ids(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The candidates for the column of ids. Of two unnamed ones it is the first, unless that is prose."""
    if any(chosen) or len(columns) != 2:
        return columns
    return columns[1:] if columns[0].is_prose and not columns[1].is_prose else columns[:1]


def _has_ids(table: Table, role: Role) -> bool:
    """Whether a column is headed `id`, or has distinct values and a name such as `page_id` or no name."""
    if table.named(f"_id|{_IDS}"):
        return True
    candidates = role.named_among(table.columns)
    if not table.header and table.width == 2:
        candidates = [column for column in table.columns if not column.is_prose]
    return len(candidates) == 1 and len(set(candidates[0].cells)) == len(table.rows)


def _prose(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The candidates for the column of texts: those with prose, titles aside, if there are any."""
    return [column for column in columns if column.is_prose and not column.is_named(TITLES)] or columns


def _heads_ids(cells: Sequence[str], below: Sequence[Column]) -> bool:
    """Whether a row has no digit where every id below it has one."""

    def has_digit(cell: str) -> bool:
        return any(map(str.isdigit, cell))

    key = _ids(below, [])[0]
    if len(cells) != len(below) or has_digit(cells[key.index]):
        return False
    return bool(key.cells) and all(map(has_digit, key.cells[:100]))


def _in_trecs_order(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The column of the next part of a judgement, if no known name of the header contradicts the order."""
    missing = chosen.count(None)
    if len(columns) == missing + 1 and columns[0].name is None:  # the second is TREC's column of zeros
        return columns[:1] if missing == 3 else columns[1:2]
    is_in_order = all(column is None or column.index == at for at, column in enumerate(chosen))
    return columns[:1] if len(columns) == missing and (missing == 1 or is_in_order) else []


def _are_ranks(judgements: Judgements) -> bool:
    """Whether each query's documents are counted from 0 or from 1, as grades would hardly be."""
    numbers = [list(grades.values()) for grades in judgements.values()]
    if sum(len(own) > 1 and max(own) > 1 for own in numbers) < _QUERIES_TO_JUDGE:
        return False
    return any(all(own == [*range(first, first + len(own))] for own in numbers) for first in (0, 1))
