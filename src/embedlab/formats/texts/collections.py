"""Documents or queries by their ids, and judgements of relevance."""

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import Source
from embedlab.formats.table import number, read_table
from embedlab.formats.texts.records import Records

Judgements = dict[str, dict[str, int]]  # query -> document -> its grade

_IDS = "_id id docid doc_id docno pid qid query_id query-id corpus-id corpus_id".split()
_TEXTS = "text contents content body passage document abstract query question".split()
_OF_QUERIES, _OF_DOCUMENTS = ("q", "topic"), ("doc", "corpus", "p")


def read_texts(source: Source) -> dict[str, str]:
    """An id and a text a row. A title goes before its text."""
    records = Records.read(source, [*_IDS, *_TEXTS])
    key, text, title = (records.named("", None, names) for names in (_IDS, _TEXTS, ["title"]))
    if records.width == 2 and None in (key, text):
        key = key if key is not None else int(text == 0 or list(records.phrases()) == [0])
        text = 1 - key
    if key is None or text is None:
        raise records.unclear("the `id`" if key is None else "the `text`")
    texts: dict[str, str] = {}
    for line, cells, _ in records.rows:
        if not cells[key] or cells[key] in texts:
            raise FormatError(source, line, f"the id {cells[key][:40]!r} is empty or repeated")
        texts[cells[key]] = " ".join(filter(None, (cells[at] for at in (title, text) if at is not None)))
    return texts


def read_judgements(source: Source) -> Judgements:
    """TREC's `query 0 document grade`, or BEIR's, which has no 0 and may have a header."""
    rows = [row for row in read_table(source, 3) if row.cells and not row.text.startswith("# ")]
    query, document = 0, -2
    if (
        rows
        and len(names := [cell.lower() for cell in rows[0].cells]) in (3, 4)
        and number(names[-1]) is None
    ):
        if names[0].startswith(_OF_DOCUMENTS) and names[-2].startswith(_OF_QUERIES):
            query, document = document, query
        rows = rows[1:]
    if not rows:
        raise EmbedlabError(f"{source} holds no judgements.")
    judgements: Judgements = {}
    for line, cells, _ in rows:
        grade = number(cells[-1])
        if len(cells) not in (3, 4) or len(cells) != len(rows[0].cells) or grade is None or grade % 1:
            cause = "a judgement is a query's id, a document's id and a whole number, as in `q1 0 d7 1`"
            raise FormatError(source, line, cause)
        if judgements.setdefault(cells[query], {}).setdefault(cells[document], int(grade)) != grade:
            raise FormatError(source, line, "an earlier line gives this query and document another grade")
    return judgements
