"""Labelled texts in the shapes that people bring, from the files to the classes and the split."""

import csv
import io
import json

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import EmbedlabError, Workbench
from embedlab.datasets import texts
from embedlab.datasets.user_labels import read_parts
from embedlab.formats import parquet
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.read import read_tagged
from embedlab.formats.tagged.sentences import Wanted
from embedlab.formats.texts.labelled import Labelled, read_labelled, read_rated
from embedlab.formats.texts.labels import class_of
from tests.conftest import CASES, put
from tests.datasets.test_repeats import sentences, table
from tests.formats.test_text_files import TEXTS, saved
from tests.recipes import job_of

ROWS = [(text, ["billing", "login"][n % 2]) for n, text in enumerate(sentences(40))]


def parts(train, test=None, **settings):
    return read_parts([str(train), None, test and str(test)], "utf-8", **settings)[0]


@pytest.mark.parametrize(
    ("name", "settings", "count"),
    [
        ("label-case.csv", {}, 60),
        ("label-float.csv", {}, 60),
        ("label-order.jsonl", {}, 60),
        ("label-order-hash.csv", {}, 60),
        ("prodigy-rejects.jsonl", {}, 39),
        ("fasttext-labels.txt", {}, 60),
        ("headerless-title-body.csv", {}, 60),
        ("headerless-title-body.csv", {"text_column": [2, 3]}, 60),
    ],
)
def test_the_plain_result(elsewhere, name, settings, count):
    result = Workbench(threads=1).evaluate("tfidf", "classify", train=CASES / "texts" / name, **settings)
    rows = parts(CASES / "texts" / name, **settings)[0]
    assert (result.score, len({row.label for row in rows}), len(rows)) == (100, 3, count)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Card_Arrival", " card\u00a0 arrival.", True),
        ("\uff42illing", "billing", True),
        ("-1,0", "-1.00", True),
        ("['a', 'b']", "b|a", True),
        ("1, 2", "2.0, 1", True),
        ("2.000000E+00", "2", True),
        ("2.1", "2.10", False),
        ("1,5", "5,1", False),
        ("007", "7", False),
        ("C#", "C", False),
        ("A+", "A-", False),
        ("1, 0", "0, 1", False),
        ("2, 0, 0", "0, 0, 2", False),
        ("Cause(e1,e2)", "Cause(e2,e1)", False),
    ],
)
def test_which_labels_are_one_class(one, other, same):
    assert (class_of(one) == class_of(other)) == same


def test_a_class_has_one_spelling_in_all_the_files(elsewhere):
    train, _, test = parts(table("a.csv", ROWS), table("b.csv", [("a b", "LOGIN"), ("c d", "Billing ")]))
    assert train == ROWS and test == [("a b", "login"), ("c d", "billing")]


def test_sure_marks_for_a_missing_label_are_left_out_and_counted(elsewhere, capsys):
    marked = [("no label here", mark) for mark in ("#N/A", "NULL", "\\N", "NaN")]
    assert parts(table("a.csv", marked + ROWS))[0] == ROWS
    assert "a.csv: 4 rows are left out, for the missing label" in capsys.readouterr().err


@pytest.mark.parametrize("mark", ["NA", "nan", "n/a", "null", "None", "?", "-", "-1"])
def test_a_doubtful_mark_takes_a_setting(elsewhere, mark):
    table("a.csv", ROWS + [("no label here", mark)] * 2)
    with pytest.raises(EmbedlabError, match=r"on 2 of its rows, .* 'task\.missing_labels=\[\]' to keep them"):
        parts("a.csv")
    for setting, count in (mark, 40), ("", 42):
        items = (
            job_of("task=classify", "task.train=a.csv", f"task.missing_labels=[{setting}]").task().data.items
        )
        assert sum(map(len, items[:3])) == count


@pytest.mark.parametrize("labels", ["-1 1", "-1 0 1", "-2 -1 0 1 2", "+ -", "None Racism", "none other"])
def test_among_its_kind_a_mark_is_a_class(elsewhere, labels):
    rows = list(zip(sentences(10), labels.split() * 5, strict=False))
    assert parts(table("a.csv", rows))[0] == rows


def test_a_test_file_without_labels_is_refused(elsewhere):
    with pytest.raises(EmbedlabError, match=r"test\.jsonl has no labels, since all are '-1'"):
        parts(CASES / "texts/unlabelled-test")


def test_too_many_classes_are_refused(monkeypatch):
    monkeypatch.setattr(texts, "MOST_CLASSES", 2)
    with pytest.raises(EmbedlabError, match="has 3 classes, and the limit is 2"):
        texts.check_classes([Labelled("x", label) for label in "aabbcc"], [], "a.csv")


def test_files_and_folders_are_split_by_their_names(elsewhere):
    table("tables/train.csv", ROWS[:30]), table("tables/test.csv", ROWS[30:]), put("tables/README.md")
    for number, (text, label) in enumerate(ROWS):
        put(f"folders/{'train' if number < 30 else 'test'}/{label}/{number}.txt", text + "\n")
    for folder in "tables", "folders":
        train, dev, test = parts(folder)
        assert (sorted(train), dev, sorted(test)) == (sorted(ROWS[:30]), [], sorted(ROWS[30:]))
    assert parts("tables", "tables/test.csv")[0] == ROWS[:30]
    table("tables/more.csv", ROWS)
    with pytest.raises(EmbedlabError, match=r"more\.csv lies among files that are named train"):
        parts("tables")


@pytest.mark.parametrize(
    "names", ["trainset.csv testset.csv", "TrainData.csv TestData.csv", "train.csv eval.csv"]
)
def test_other_usual_names_of_the_parts(elsewhere, names):
    for name, rows in zip(names.split(), (ROWS[:30], ROWS[30:]), strict=True):
        table(f"tables/{name}", rows)
    put("tables/_SUCCESS", "")
    train, dev, test = parts("tables")
    assert (train, dev + test) == (ROWS[:30], ROWS[30:])


def test_a_column_or_the_folders_inside_each_class_divide_too(elsewhere):
    rows = [(*row, "train" if at < 30 else "test") for at, row in enumerate(ROWS)]
    for number, (text, label, split) in enumerate(rows):
        put(f"classes/{label}/{split}/{number}.txt", text)
    for path in table("a.csv", rows, ("text", "queue", "split")), "classes":
        assert list(map(sorted, parts(path))) == [sorted(ROWS[:30]), [], sorted(ROWS[30:])]


def test_label_studios_choices(source):
    done = [{"result": [{"value": {"choices": ["login"]}}]}]
    tasks = [{"id": 1, "data": {"text": "a b"}, "annotations": annotations} for annotations in (done, [])]
    assert read_labelled(source(json.dumps(tasks))) == [("a b", "login")]


def test_a_few_rows_of_minus_one_among_two_classes_take_a_setting(elsewhere):
    with pytest.raises(EmbedlabError, match="the label '-1' on 1 of its rows"):
        parts(table("a.csv", [("no label", -1), *((text, len(label) // 7) for text, label in ROWS)]))


def test_a_folder_for_each_class_even_one_that_is_named_like_a_split(elsewhere, capsys):
    rows = [(f"{text},\n{text}", ["training", "test", "sales"][n % 3]) for n, (text, _) in enumerate(ROWS)]
    for number, (text, label) in enumerate([*rows, ("", "sales")]):
        put(f"mail/{label}/{number}", text)
    put("mail/LICENSE")
    assert sorted(parts("mail")[0]) == sorted(rows) and "Empty files are left out" in capsys.readouterr().err
    put("mail/loose.txt")
    with pytest.raises(EmbedlabError, match=r"loose\.txt lies beside folders"):
        parts("mail")


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("text,category_id,lang", "{text},{id},{lang}", ("{text}", "{id}")),
        ("text,label_id", "{text},{id}", ("{text}", "{id}")),
        ("text,queue_id", "{text},{id}", ("{text}", "{id}")),
        ("category_id,category,body", "{id},{label},{text}", ("{text}", "{label}")),
        ("subject,body,intent", "re {text},{text},{label}", ("re {text}\n{text}", "{label}")),
        ("utterance,response,intent", "{label}?,{text},{label}", "plainly the text"),
        ("Frage,Antwort,Klasse", "{text},so {text},{label}", "plainly the text"),
        ("subject,label,resolution", "{text},{label},so {text}", "plainly the text"),
        ("text,queue_id,lang", "{text},{id},{lang}", "plainly the label"),
        ("text,topic,sentiment", "{text},{label},{lang}", "plainly the label"),
    ],
)
def test_a_column_is_taken_only_if_no_other_fits(source, header, cells, expected):
    values = [{"text": text, "label": label, "id": len(label), "lang": text[0]} for text, label in ROWS]
    file = source("\n".join([header, *(cells.format(**own) for own in values)]))
    if isinstance(expected, str):
        with pytest.raises(EmbedlabError, match=expected):
            read_labelled(file)
    else:
        assert read_labelled(file) == [tuple(cell.format(**own) for cell in expected) for own in values]


@pytest.mark.parametrize(("separator", "last"), [(";", []), (",", [""]), ("\t", [""])])
def test_several_texts_without_a_header_and_with_a_rare_first_label(source, separator, last):
    rows = [("rare" if not at else label, text, f"Then, {text}") for at, (text, label) in enumerate(ROWS)]
    csv.writer(file := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_ALL).writerows(
        [*row, *last] for row in rows
    )
    assert read_labelled(source(file.getvalue())) == [
        (f"{title}\n{body}", label) for label, title, body in rows
    ]


def test_an_odd_answer_does_not_bring_the_rejected_rows_back(source):
    def read(odd):
        answers = ["accept", "reject", "ignore", odd]
        return read_labelled(
            source(saved([("text", "label", "answer"), *(("a b", "x", own) for own in answers)], "jsonl"))
        )

    assert len(read(" Accept")) == 2
    with pytest.raises(EmbedlabError, match="line 4: the answer 'maybe' is not accept, reject or ignore"):
        read("maybe")


def test_fasttexts_labels_anywhere_in_the_line_but_not_in_a_table(source):
    lines = "__label__a __label__b one, two\nthree __label__a\nno label\n"
    assert read_labelled(source(lines)) == [("one, two", "a, b"), ("three", "a")]
    assert read_labelled(source("label,text\n__label__a,b c\n__label__a,d e\n"))[0] == ("b c", "__label__a")


@pytest.mark.parametrize(
    ("separator", "order", "odd", "is_read"),
    [
        (",", 1, "some text,login,a note", True),
        ("\t", 1, "some text\tlogin\ta note\tmore", True),
        ("\t", -1, "login\tsome text\tsource", True),
        (",", -1, "login,some text, and the rest of it", False),
        (",", 1, "some text,login,billing", False),
        ("\t", 1, "some\ttext\tlogin", False),
    ],
)
@pytest.mark.parametrize("trailing", [0, 1])
def test_extra_cells_are_passed_over_unless_they_may_be_text(
    source, separator, order, odd, is_read, trailing
):
    lines = (saved([row[::order] for row in [("text", "label"), *ROWS]], separator) + odd).splitlines()
    file = source("".join(line + separator * trailing + "\n" for line in lines))
    if is_read:
        assert read_labelled(file) == [*ROWS, ("some text", "login")]
    else:
        with pytest.raises(EmbedlabError, match=f"line 42: the row has {3 + trailing} cells.*needs quotes"):
            read_labelled(file)


def test_the_sts_benchmark_as_it_was_published(elsewhere):
    columns = {"text_columns": [6, 7], "rating_column": 5}
    result = Workbench(hold_out=False).evaluate(
        "tfidf", "sts", path=CASES / "texts/stsb-extra-cells.csv", **columns
    )
    assert (result.details["pairs"], round(result.score, 2)) == (30, 96.07)


@given(
    st.lists(st.tuples(TEXTS, st.sampled_from(["a", "b c"])), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([{"doublequote": True}, {"doublequote": False, "escapechar": "\\"}]),
)
def test_cells_in_single_quotes(source, rows, separator, escaping):
    writer = csv.writer(
        text := io.StringIO(), delimiter=separator, quotechar="'", quoting=csv.QUOTE_ALL, **escaping
    )
    writer.writerows([("text", "label"), *rows])
    assert read_labelled(source(text.getvalue())) == rows


def test_single_quotes_only_where_they_are_needed_or_as_part_of_a_text(source):
    plain = saved([("text", "label"), *ROWS], ",")
    assert read_labelled(source(plain + "'no, I can't',login\n"))[-1] == ("no, I can't", "login")
    assert read_labelled(source(plain + "'hello',login\n"))[-1] == ("'hello'", "login")
    pairs = [("'tis a b", "for the dogs'", 1), ("c d e", "f g h", 2), ("i j k", "l m n", 3)]
    assert read_rated(source(saved(pairs, "\t"))) == pairs


@given(
    st.lists(st.tuples(TEXTS, st.sampled_from(["a", "b c"])), min_size=1, max_size=8),
    st.sampled_from([None, 2]),
)
def test_one_json_array(source, rows, indent):
    content = json.dumps([{"text": text, "label": label} for text, label in rows], indent=indent)
    assert read_labelled(source(content)) == rows
    for damaged in content[:-1], content[:-3], content + "[]":
        with pytest.raises(EmbedlabError, match=r"line \d+: .*JSON"):
            read_labelled(source(damaged))


def test_parquet_for_texts_tags_and_a_corpus_with_the_names_of_its_classes(elsewhere, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_AT_A_TIME", 7)
    columns = {"text": [f"{text} é" for text, _ in ROWS], "label": [0, 1] * 20}
    columns |= {"tokens": [["a", "b"]] * 40, "ner_tags": [[1, 0]] * 40}
    features = {"label": {"names": ["billing", "login"]}, "ner_tags": {"feature": {"names": ["O", "B-X"]}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata=metadata), path := elsewhere / "a.parquet")
    assert read_labelled(InputFile(path, encoding="cp1252")) == [(f"{text} é", label) for text, label in ROWS]
    assert read_tagged(InputFile(path), Wanted("ner")).sentences[39][:2] == (["a", "b"], ["B-X", "O"])
    assert Workbench(path, dim=2).train("random").words[0] == "é"
    (cut := elsewhere / "cut.parquet").write_bytes(path.read_bytes()[:-20])
    with pytest.raises(EmbedlabError, match="damaged or cut short"):
        read_labelled(InputFile(cut))
    monkeypatch.setattr(parquet, "find_spec", lambda name: None)
    with pytest.raises(EmbedlabError, match="extra `parquet`"):
        read_labelled(InputFile(path))
