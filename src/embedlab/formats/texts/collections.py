"""Documents or queries by their ids, and judgements of relevance."""

import re

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.json_records import is_json
from embedlab.formats.source import InputFile
from embedlab.formats.table import MOST_HEADINGS, number, read_table
from embedlab.formats.texts.records import Records, some
from embedlab.system import progress

Judgements = dict[str, dict[str, int]]  # query -> document -> its grade

_IDS = "_id id docid doc_id docno pid qid query_id query-id corpus-id corpus_id".split()
_TEXTS = "text contents content body passage document abstract query question".split()
_JUDGED = [  # the names of a judgement's three columns
    re.compile(names)
    for names in (
        "query|q_?id|topic|question",
        "doc|corpus|passage|article|[dp]_?id",
        "rel|score|grade|label|judge?ment|rating",
    )
]
_QUERIES_TO_JUDGE = 3
_RANK = re.compile(r"(?<![a-z])(rank(ing)?|pos(ition)?|order|place)(?![a-z])")


def read_texts(source: InputFile) -> dict[str, str]:
    """An id and a text a row. A title goes before its text."""
    records = Records.read(source, [*_IDS, *_TEXTS])
    key, text, title = (records.named("", None, names) for names in (_IDS, _TEXTS, ["title"]))
    if records.width == 2 and None in (key, text):
        key = key if key is not None else int(text == 0 or list(records.phrases()) == [0])
        text, title = 1 - key, None
        has_digit = [any(map(str.isdigit, row.cells[key])) for row in records.rows[:100]]
        if not (records.names or has_digit[0]) and has_digit[1:] and all(has_digit[1:]):
            records = records.with_header()
    if key is None or text is None:
        raise records.unclear("the `id`" if key is None else "the `text`")
    if left := [records.names[at] for at in records.phrases() if at not in (key, text, title)]:
        progress.warn(
            f"{source}: the text is the column {records.names[text]!r}, and {some(left)} is not read."
        )
    texts: dict[str, str] = {}
    for line, cells, _ in records.rows:
        if not cells[key] or cells[key] in texts:
            raise FormatError(source, line, f"the id {cells[key][:40]!r} is empty or repeated")
        texts[cells[key]] = " ".join(filter(None, (cells[at] for at in (title, text) if at is not None)))
    return texts


def read_judgements(source: InputFile) -> Judgements:
    """By the names of a header or of JSON fields. Otherwise `query 0 document grade`, or that without 0."""
    if is_json(source, source.start()):
        records = Records.read(source, ())
        names, rows = records.names, records.rows
    else:
        names, rows = (
            [],
            [row for row in read_table(source, 3) if row.cells and not row.text.startswith("# ")],
        )
        first = next(
            (at for at, row in enumerate(rows[:MOST_HEADINGS]) if any(row.cells[2:])), 0
        )  # below a title
        if rows and _is_header(rows[first].cells):
            names, rows = [cell.lower() for cell in rows[first].cells], rows[first + 1 :]
    if not rows:
        raise EmbedlabError(f"{source} holds no judgements.")
    width = len(names or rows[0].cells)
    columns = _named_columns(source, names) if names else [0, -2, -1]
    judgements: Judgements = {}
    for line, cells, _ in rows:
        fits = len(cells) == width and (names or width in (3, 4)) and all(cells[at] for at in columns)
        if not fits or (grade := number(cells[columns[2]])) is None or grade % 1:
            cause = "a judgement is a query's id, a document's id and a whole number, as in `q1 0 d7 1`"
            raise FormatError(source, line, cause)
        if judgements.setdefault(cells[columns[0]], {}).setdefault(cells[columns[1]], int(grade)) != grade:
            raise FormatError(source, line, "an earlier line gives this query and document another grade")
    is_called_a_grade = names and _JUDGED[2].match(names[columns[2]])
    if not is_called_a_grade and _are_ranks(judgements):
        raise EmbedlabError(
            f"{source} counts each query's documents off, as ranks do, and a rank is not a grade: give "
            "grades, which are higher for better documents, or if these are such, head their column "
            "relevance."
        )
    return judgements


def _named_columns(source: InputFile, names: list[str]) -> list[int]:
    """Those of the query, the document and the grade. A known name counts, whatever the others are."""
    ranks = [name for name in names if _RANK.search(name)]
    found = [
        [at for at, name in enumerate(names) if pattern.match(name) and name not in ranks]
        for pattern in _JUDGED
    ]
    if ranks and not found[2]:
        raise EmbedlabError(
            f"{source} has the column {ranks[0]!r}, and a rank is not a grade: give a column relevance, "
            "which is higher for better documents and 0 for those that do not count."
        )
    columns = {role: places[0] for role, places in enumerate(found) if len(places) == 1}
    others = [at for at in range(len(names)) if at not in columns.values()]
    is_usual_order = all(role == at for role, at in columns.items())
    if len(columns) < 3 and not (len(names) == 3 and (len(others) == 1 or is_usual_order)):
        raise EmbedlabError(
            f"{source} has the columns {', '.join(map(repr, names[:20]))}: call three of them query_id, "
            "doc_id and relevance."
        )
    return [columns[role] if role in columns else others.pop(0) for role in range(3)]


def _are_ranks(judgements: Judgements) -> bool:
    """Whether each query's documents are counted from 0 or from 1, as grades would hardly be."""
    numbers = [list(grades.values()) for grades in judgements.values()]
    if sum(len(own) > 1 and max(own) > 1 for own in numbers) < _QUERIES_TO_JUDGE:
        return False
    return any(all(own == [*range(first, first + len(own))] for own in numbers) for first in (0, 1))


def _is_header(cells: list[str]) -> bool:
    """A line of TREC's results ends in a name too, after its numbers."""
    return len(cells) > 2 and number(cells[-1]) is None and number(cells[-2]) is None
