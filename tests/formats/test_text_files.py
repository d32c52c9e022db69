"""Labelled texts, rated pairs, documents and judgements, however they were saved."""

import csv
import io
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from embedlab import EmbedlabError
from embedlab.datasets.texts import check_classes, divided, judged
from embedlab.formats.texts.collections import read_judgements, read_texts
from embedlab.formats.texts.labelled import Labelled, read_labelled, read_rated

TICKETS = [("my card is lost", "card"), ('it says "no", twice', "app"), ("where is the card", "card")]
WORDS = st.text("abcéß中,;\"|\t\n'", min_size=1, max_size=6).map(lambda inner: f"x{inner}y")
TEXTS = st.lists(WORDS, min_size=1, max_size=5).map(" ".join)


def saved(rows, form):
    """The first row has the names."""
    if form == "jsonl":
        return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])
    csv.writer(text := io.StringIO(), delimiter=form).writerows(rows)
    return text.getvalue()


@given(
    st.lists(st.tuples(TEXTS, st.sampled_from(["a", "b c", "1"])), min_size=1, max_size=8),
    st.sampled_from([",", ";", "\t", "jsonl"]),
    st.permutations(range(3)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_labelled_texts_come_back_as_they_were_saved(source, rows, form, order, encoding):
    table = [("Text", "label", "id"), *((*row, f"t{at}") for at, row in enumerate(rows))]
    content = saved([[row[at] for at in order] for row in table], form)
    assert read_labelled(source(content.encode(encoding))) == rows


@given(
    st.lists(st.tuples(TEXTS, TEXTS, st.integers(0, 50).map(lambda n: n / 10)), min_size=1, max_size=8),
    st.sampled_from([",", ";", "\t", "jsonl"]),
    st.permutations(range(3)),
)
def test_rated_pairs_come_back_as_they_were_saved(source, rows, form, order):
    # Between tabs, a quoted text with a line end and tabs of its own cannot be told from two rows.
    assume(form != "\t" or not any("\t" in text and "\n" in text for row in rows for text in row[:2]))
    table = [[row[at] for at in order] for row in [("sentence1", "sentence2", "score"), *rows]]
    assert read_rated(source(saved(table, form))) == rows


@pytest.mark.parametrize(
    "header",
    [("text", "category"), ("Body", "Queue"), ("Beschreibung", "Art"), None],
    ids=["known", "half known", "unknown", "none"],
)
@pytest.mark.parametrize("step", [1, -1])
def test_two_columns_need_no_setting(source, header, step):
    rows = [row[::step] for row in ([header] if header else []) + TICKETS]
    assert read_labelled(source(saved(rows, ","))) == TICKETS


def test_the_index_that_pandas_writes_is_no_label(source):
    rows = [("", "text", "queue"), *((at, *row) for at, row in enumerate(TICKETS))]
    assert read_labelled(source(saved(rows, ","))) == TICKETS


def test_columns_by_name_number_and_nested_field(source):
    file = source(saved([("Kurz", "Lang", "A", "B"), *(("so it is", *row, "x") for row in TICKETS)], ";"))
    assert read_labelled(file, "lang", "A") == TICKETS == read_labelled(file, "lang", -2)
    lines = "".join(json.dumps({"text": t, "meta": {"kind": float(len(k))}}) + "\n" for t, k in TICKETS)
    assert [row.label for row in read_labelled(source(lines), None, "meta.kind")] == ["4", "3", "4"]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("text\nmy card is lost\n", (), r"plainly the label: set task\.label_column.*columns are 'text'"),
        ("text,team,prio\na b c,x,1\n", (), r"plainly the label.*'text', 'team', 'prio'"),
        ("subject,mail,label\na b c,d e f,x\n", (), r"plainly the text: set task\.text_column"),
        ("text,label\na b c,x\n", (None, "lable"), r"task\.label_column=lable: did you mean label"),
        ("text,label\na b,x\nc, d,y\ne f,x\n", (), r"line 3: the row has 3 cells.*needs quotes"),
        ("text,label,\na b,x,\nc, d,y,\ne f,x,\n", (), r"line 3: the row has 4 cells.*needs quotes"),
        ("text,label\n,x\n ,y\n", (), r"Every row .* has an empty text"),
        ("text,label\n", (), r"a header, and no rows"),
        ("", (), r"is empty"),
        ('{"text": "a", "label": 1}\n[1]\n', (), r"line 2: a record needs named fields"),
    ],
)
def test_a_fault_of_labelled_texts_is_named(source, content, columns, message):
    with pytest.raises(EmbedlabError, match=message):
        read_labelled(source(content), *columns)


MANY = [(f"ticket number {n} here", ["question", "bug report here"][n % 2]) for n in range(40)]


@pytest.mark.parametrize(
    "rows",
    [
        MANY,
        [("Customer problem description", "Assigned team"), *MANY],
        [("Document", "Description", "Category"), *((f"INC{n}", *row) for n, row in enumerate(MANY))],
    ],
    ids=["a label like a name", "a long header", "ids under a name of texts"],
)
def test_a_guess_at_the_columns_is_right_and_is_said(source, rows, capsys):
    assert read_labelled(source(saved(rows, ","))) == MANY and "as the text" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("read", "header", "row", "message"),
    [
        (read_labelled, "id,description,queue,tag", "{},a b c,x,y", "plainly the label"),
        (read_labelled, "description,comment,category", "a b c{0},d e f{0},x", "plainly the text"),
        (read_rated, "id,sentence1,sentence2", "{},a b c,d e f", "plainly the rating"),
        (read_rated, ",sentence1,sentence2,human", "{},a b c,d e f,low", "plainly the rating"),
        (read_judgements, ",a,b,c", "{},1,2,1", "should call these query_id"),
    ],
)
def test_where_two_readings_fit_none_is_taken(source, read, header, row, message):
    with pytest.raises(EmbedlabError, match=message):
        read(source("\n".join([header, *map(row.format, range(30))])))


@given(st.permutations(range(5)), st.sampled_from([",", "\t", "jsonl"]))
def test_judgements_go_by_the_names_of_their_columns(source, order, form):
    table = [("n", "query_id", "doc_id", "relevance", "iteration"), (0, 5, 6, 2, 0), (1, 7, 8, 1, 0)]
    content = saved([[row[at] for at in order] for row in table], form)
    assert read_judgements(source(content)) == {"5": {"6": 2}, "7": {"8": 1}}


def test_empty_texts_and_labels_are_left_out_by_line(source, capsys):
    assert read_labelled(source('text,label\n"a\nb",x\n,y\nc d,\n  ,x\n')) == [("a\nb", "x")]
    said = capsys.readouterr().err
    assert (
        "lines 4, 6: left out, for an empty text" in said and "line 5: left out, for an empty label" in said
    )


@pytest.mark.parametrize(
    ("last", "is_left_out"), [("Total,18", True), ("total,3", False), ("more,18", False)]
)
def test_a_spreadsheets_row_of_totals_is_no_class(source, last, is_left_out):
    rows = [(f"ticket {at} is here", str(1 + at % 3)) for at in range(9)]
    found = read_labelled(source(saved([("text", "label"), *rows], ",") + last))
    assert found == (rows if is_left_out else [*rows, tuple(last.split(","))])


def test_decimal_commas_are_no_separator_or_are_named_as_the_cause(source):
    rows = [("a b c", "d e f", "3,5"), ("g h i", "j k l", "2,5", "a note"), ("m n o", "p q r", "4,0")]
    assert [pair.rating for pair in read_rated(source(saved(rows, "\t")))] == [3.5, 2.5, 4]
    with pytest.raises(EmbedlabError, match=r"line 2: the row has 3 cells.*a number with a decimal comma"):
        read_rated(source("a b c,d e f,3,5\ng h i,j k l,2\nm n o,p q r,4,5\n"))


@pytest.mark.parametrize("above", ["", "Tickets of May\n\n", "Exported,May\n", "Details,\n"])
def test_a_header_may_follow_titles_but_a_text_that_is_such_a_name_is_data(source, above):
    rows = [*TICKETS, ("comment", "other")]
    assert read_labelled(source(above + saved([("text", "queue"), *rows], ","))) == rows
    assert read_labelled(source(saved(rows, ","))) == rows


def test_pairs_without_a_header_and_with_several_numbers(source):
    lines = [f"a b c\td e f\t{at % 3}" for at in range(9)]
    expected = [("a b c", "d e f", at % 3) for at in range(9)]
    assert read_rated(source("\n".join(f"{at}\t{line}" for at, line in enumerate(lines)))) == expected
    with pytest.raises(EmbedlabError, match=r"plainly the rating: set task\.rating_column"):
        read_rated(file := source("\n".join(f"2012\t{line}" for line in lines)))
    assert read_rated(file, None, -1) == expected
    with pytest.raises(EmbedlabError, match="line 10: the rating 'high' is not a number"):
        read_rated(source("\n".join([*lines, "a\tb\thigh"])))


@pytest.mark.parametrize(
    "content",
    [
        '{"_id": "d1", "title": "Wings", "text": "lift and drag", "meta": {}}\n{"_id": 2, "text": "heat"}',
        "id,title\nd1,Wings lift and drag\n2,heat\n",
        "nr,frage\nd1,Wings lift and drag\n2,heat\n",
        "d1\tWings lift and drag\n2\theat\n",
        "text,doc_id\nWings lift and drag,d1\nheat,2\n",
    ],
)
def test_documents(source, content):
    assert read_texts(source(content)) == {"d1": "Wings lift and drag", "2": "heat"}


@given(
    st.dictionaries(
        st.tuples(*[st.text("qd01-", min_size=1, max_size=3)] * 2), st.integers(-1, 3), min_size=1
    ),
    st.sampled_from(["{} 0 {} {}", "{}\tQ0\t{}\t{}", "{}\t{}\t{}", "{},{},{}"]),
    st.booleans(),
)
def test_judgements_come_back_as_they_were_saved(source, grades, line, headed):
    lines = [line.format("query-id", "corpus-id", "score")] * headed
    found = read_judgements(source("\n".join(lines + [line.format(*key, n) for key, n in grades.items()])))
    assert {(query, key): n for query, own in found.items() for key, n in own.items()} == grades


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_texts, "id,text\n1,a b\n1,c d\n", "line 3: the id '1' is empty or repeated"),
        (read_texts, "a,b,text\n1,2,c d\n", "plainly the id: head it `id`"),
        (read_judgements, "1 Q0 d1 1 9.5 run\n", "plainly the query's id: a judgement is"),
        (read_judgements, "Title\nqid,docid,rel\n1,2,1\nTotal,,7\n", "line 4: a judgement is"),
        (read_judgements, "1 0 d1 1\n1 0 d1 2\n", "line 2: an earlier line gives"),
    ],
)
def test_a_fault_of_a_collection_is_named(source, read, content, message):
    with pytest.raises(EmbedlabError, match=message):
        read(source(content))


def test_judgements_that_match_nothing_show_ids_of_both_sides(capsys):
    documents, queries = {"d1": "a", "d2": "b"}, {"q1": "a", "q2": "b", "q3": "c"}
    with pytest.raises(EmbedlabError, match=r"match no query: they have the ids '1', .* 'q1', 'q2', 'q3'"):
        judged(documents, queries, {"1": {"d1": 1}}, "qrels")
    with pytest.raises(EmbedlabError, match=r"match no document: they have the ids '7', .* 'd1'"):
        judged(documents, queries, {"q1": {"7": 1}}, "qrels")
    grades = {"q1": {"d2": 2, "gone": 1, "d1": 0}, "q2": {"d1": 0}, "q9": {"d1": 1}}
    assert judged(documents, queries, grades, "qrels") == [("a", [(1, 2), (-1, 1)], "q1")]
    said = capsys.readouterr().err
    assert "'q9' match no query, and are left out" in said and "'gone' match no document" in said


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 5)), min_size=1, max_size=80), st.randoms())
def test_a_split_loses_nothing_keeps_repeats_together_and_ignores_the_order(numbers, random):
    rows = [Labelled(f"{'Tt'[n % 2]}ext {n // 2}", str((n // 2 + noise // 5) % 4)) for n, noise in numbers]
    parts = divided(rows)[:3]
    assert sorted(row for part in parts for row in part) == sorted(rows)
    texts = [{row.text.lower() for row in part} for part in parts]
    assert sum(map(len, texts)) == len(set().union(*texts))
    assert list(map(sorted, divided(random.sample(rows, len(rows)))[:3])) == list(map(sorted, parts))


def test_each_class_is_split_alike_and_a_lone_example_is_trained_on(capsys):
    rows = [
        Labelled(f"{label} {n}", label)
        for label, size in {"a": 100, "b": 25, "c": 1}.items()
        for n in range(size)
    ]
    check_classes(rows, [], "tickets.csv")
    assert "tickets.csv has only one example of 'c'" in capsys.readouterr().err
    counts = [[sum(row.label == label for row in part) for label in "abc"] for part in divided(rows)[:3]]
    assert counts == [[64, 16, 1], [16, 4, 0], [20, 5, 0]]
    for labels, message in ("aaa", "only one class"), ("abc", "a class of its own for most"):
        with pytest.raises(EmbedlabError, match=rf"{message}.*task\.label_column"):
            check_classes([Labelled("x", label) for label in labels], [], "tickets.csv")
