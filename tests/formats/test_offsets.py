"""Spans as character offsets, as annotation tools export them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import EmbedlabError
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.read import read_tagged
from embedlab.formats.tagged.sentences import Wanted
from embedlab.inference.tagging.spans import decode
from tests.conftest import CASES

NER = Wanted("ner")


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def label_studio(text, spans):
    def units(at):
        return len(text[:at].encode("utf-16-le")) // 2

    return [{"start": units(a), "end": units(b), "text": text[a:b], "labels": [kind]} for a, b, kind in spans]


TOOLS = {
    "doccano": lambda text, spans: {"id": 1, "text": text, "label": spans, "Comments": []},
    "doccano with relations": lambda text, spans: {
        "text": text,
        "entities": [{"label": kind, "start_offset": a, "end_offset": b} for a, b, kind in spans],
    },
    "Prodigy": lambda text, spans: {
        "text": text,
        "tokens": [{"text": text, "start": 0, "end": len(text), "id": 0}],
        "spans": [{"start": a, "end": b, "label": kind} for a, b, kind in spans],
        "answer": "accept",
    },
    "spaCy": lambda text, spans: [text, {"entities": spans}],
    "Label Studio, short": lambda text, spans: {"text": text, "label": label_studio(text, spans)},
    "Label Studio": lambda text, spans: {
        "data": {"note": text},
        "annotations": [{"result": [{"value": value} for value in label_studio(text, spans)]}],
    },
}
SPELT = {"Ana": "Ana", "cafe\u0301": "café", "😀": "😀", "दिल": "दिल", "x\u00ady": "xy", "12": "12"}


def spans_of(tagged):
    return [(" ".join(s.words[a:b]), kind) for s in tagged.sentences for a, b, kind in decode(s.tags)]


@pytest.mark.parametrize("name", ["offsets.jsonl", "offsets-triples.jsonl"])
def test_the_cases(name):
    tagged = read_tagged(InputFile(CASES / "tagged" / name), NER)
    assert (len(tagged.sentences), len(spans_of(tagged))) == (40, 80)
    assert spans_of(tagged)[8:10] == [("Ana Vell", "PER"), ("New Delhi", "LOC")]


@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from(list(SPELT)), min_size=1, max_size=3),
            st.sampled_from(["", "PER", "Public Body"]),
            st.sampled_from([" ", ", ", " .\r\n", " (", "\u00a0"]),
        ),
        max_size=6,
    ),
    st.sampled_from(list(TOOLS)),
    st.booleans(),
)
def test_spans_come_back_as_they_were_marked(source, pieces, tool, is_array):
    text, spans, expected = "Oslo ", [[0, 4, "LOC"]], [("Oslo", "LOC")]
    for words, kind, gap in pieces:
        if kind:
            spans.append([len(text), len(text) + len(" ".join(words)), kind])
            expected.append((" ".join(map(SPELT.get, words)), kind))
        text += " ".join(words) + gap
    records = [TOOLS[tool]("No names here.", []), TOOLS[tool](text, spans)]
    content = json.dumps(records, indent=1, ensure_ascii=False) if is_array else lines(records)
    tagged = read_tagged(source(content, "a.jsonl"), NER)
    assert spans_of(tagged) == expected and tagged.sentences[0][:3] == (
        ["No", "names", "here", "."],
        ["O"] * 4,
        0,
    )


def test_spans_off_the_token_edges_and_overlaps_are_counted(source, capsys):
    spans = [[0, 4, "A"], [8, 12, "B"], [19, 31, "C"], [19, 24, "D"]]
    tagged = read_tagged(
        source(lines([{"text": "Ana met Oslonians. Yahoo! Japan grew.", "label": spans}])), NER
    )
    assert spans_of(tagged) == [("Ana", "A"), ("Oslonians", "B"), ("Yahoo ! Japan", "C")]
    said = capsys.readouterr().err
    assert (
        "1 of 4 spans do not fall on token edges, the first at line 1" in said
        and "1 of 4 spans overlap" in said
    )
    assert len(tagged.sentences) == 2


def test_rejected_and_unannotated_records_are_left_out(source):
    good = TOOLS["Prodigy"]("Ana left.", [[0, 3, "PER"]])
    assert len(read_tagged(source(lines([good, good | {"answer": "reject"}])), NER).sentences) == 1
    good = TOOLS["Label Studio"]("Ana left.", [[0, 3, "PER"]])
    others = [good | {"annotations": given} for given in ([], [{"result": [], "was_cancelled": True}])]
    tagged = read_tagged(source(json.dumps([good, *others])), NER)
    assert (len(tagged.sentences), tagged.left_out) == (1, 2)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "Ana", "label": [[0, 9, "PER"]]}, "line 2: the span from 0 to 9 holds no word"),
        ({"text": "Ana", "label": [[2, 1, "PER"]]}, "line 2: the span from 2 to 1"),
        ({"text": "Ana", "label": [[0, 3]]}, "line 2: a span needs a start, an end and one label"),
        (
            {"text": "a Bo", "label": [{"start": 0, "end": 2, "label": "X", "text": "Bo"}]},
            "point to other words",
        ),
        ({"text": "Ana", "label": [{"start": 0, "end": 3, "labels": ["A", "B"]}]}, "and one label"),
        ({"label": []}, "line 2: the record has no text"),
        ({"text": "Ana", "spans": [[0, 3, "PER"]]}, r"spans in label and spans: set task\.tag_column"),
    ],
)
def test_a_fault_is_named(source, record, message):
    with pytest.raises(EmbedlabError, match=message):
        read_tagged(source(lines([{"text": "Ana", "label": [[0, 3, "PER"]]}, record])), NER)
