"""Files as users bring them: each gives the result of a clean one, or a message that names the cause."""

import csv
import gzip
import io
import json
import random
import tarfile
import zipfile
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.corpus.dependencies import Contexts
from embedlab.datasets.splits import read_all
from embedlab.formats import benchmarks, conllu
from embedlab.formats.benchmarks import read_pairs
from embedlab.formats.corpora import Reading
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile
from embedlab.formats.tables import dialect
from embedlab.formats.tables.header import Schema
from embedlab.formats.tables.read import stream_table
from embedlab.formats.tables.roles import Role
from embedlab.formats.tagged import read as tag_reading
from embedlab.formats.tagged.sentences import Wanted
from embedlab.system.runtime import Runtime
from tests.conftest import CASES, build_corpus
from tests.corpus.test_corpus import context_name
from tests.formats.test_corpus_files import read as read_text
from tests.formats.test_tagged_files import SPANS, pairs, read, row, spans
from tests.formats.test_vector_files import VALUES, WORDS
from tests.formats.test_vector_files import read as read_vectors

IOB2 = (CASES / "tagged/iob2.txt").read_text().replace("\t", " ")
LINES = (CASES / "corpus/numbered-lines.txt").read_text().splitlines()
TEXTS = [line.split("\t")[1] for line in LINES]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Workbench(store=tmp_path_factory.mktemp("store"))


def table(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


def read_table(source, least):
    found = stream_table(source, Schema([Role("a word")] * least))
    return [*found.rows, *found.rest]


def relaid(layout):
    """The sentences of iob2.txt, with each line in another layout."""
    lines, start = [], 0
    for number, sentence in enumerate(IOB2.strip().split("\n\n"), 1):
        for place, (word, tag) in enumerate(map(str.split, sentence.split("\n")), 1):
            lines.append(layout.format(w=word, t=tag, a=start, z=start + len(word), s=number, p=place))
            start += len(word) + 1
        lines += [""] * ("{s}" not in layout and "{p}" not in layout)
    return "\n".join(lines)


@pytest.mark.parametrize(
    "name",
    "underscore-outside.tsv zero-outside.txt tag-first.txt sentence-ids-restart.csv records.jsonl "
    "two-layers.txt spaced-type.txt".split(),
)
def test_each_case_of_tags_gives_the_same_spans(name, capsys):
    sentences, kind = read(f"tagged/{name}", "ner"), "Public Body" if "spaced" in name else "ORG"
    assert [len(sentence.words) for sentence in sentences] == [6, 6]
    assert spans(sentences) == [(own.replace("ORG", kind), words) for own, words in SPANS]
    assert ("Column 2 is taken: task.tag_column" in capsys.readouterr().err) == ("layers" in name)


@given(
    st.sampled_from(["O", "o", "0", "_", "-", "*", "Other", "OUTSIDE", "none", "N/A"]),
    st.sampled_from(
        ["B-,I-", "B:,I:", "B.,I.", "B/,I/", "b_,i_", "B\u2013,I\u2013", "B,I", "Begin-,Inside-", "B- ,I- "]
    ),
)
def test_outside_and_the_prefixes_may_be_spelt_in_other_ways(source, outside, prefixes):
    begin, inside = prefixes.split(",")
    text = relaid("{w}\t{t}").replace("\tB-", f"\t{begin}").replace("\tI-", f"\t{inside}")
    assert spans(read(source(text.replace("\tO\n", f"\t{outside}\n")), "ner")) == SPANS


@pytest.mark.parametrize(
    "layout",
    [
        "{w} {a} {z} {t}",
        "{t}\t{a}\t{z}\t{w}",
        "{w}\t{t}\t{a}\t{z}",
        "{a}-{z}\t{w}\t{t}",
        "doc1\t{w}\t{a}:{z}\t{t}",
        "{s}\t{w}\t{t}",
        "{p},{w},{t}",
        "{w} O {t}",
    ],
)
def test_offsets_and_ids_are_neither_words_nor_tags(source, layout):
    sentences = read(source(relaid(layout)), "ner")
    assert spans(sentences) == SPANS and [len(sentence.words) for sentence in sentences] == [6, 6]


@pytest.mark.parametrize("layout", ["{t} {w}", "{w} {t} {a} {z}", "{w}\t{t}\t{l}", "{w}\t_\t{t}\t{h}"])
def test_parts_of_speech_are_not_offsets_lemmas_or_heads(source, layout):
    rows = [
        ("Ships", "NNS", 2),
        ("sailed", "VBD", 0),
        ("past", "IN", 2),
        ("the", "DT", 5),
        ("docks", "NNS", 3),
    ]
    lines = (
        layout.format(w=w, t=t, h=h, l=w.lower()[:4], a=9 * n, z=9 * n + 5)
        for n, (w, t, h) in enumerate(rows)
    )
    assert pairs(read(source("\n".join(lines)))) == [[own[:2] for own in rows]]


def test_tags_of_no_known_set_may_come_before_the_word(source):
    rows = [(f"wort{number}", f"t{number % 7}") for number in range(100)]
    assert pairs(read(source("".join(f"{tag} {word}\n" for word, tag in rows)))) == [rows]


def test_files_that_were_joined_keep_their_sentences_apart(source):
    sentences = read(source("sentence,word,tag\n1,a,X\n1,b,Y\n" * 2))
    assert pairs(sentences) == [[("a", "X"), ("b", "Y")]] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((CASES / "tagged/no-parts-of-speech.gold_conll").read_text(), "column for task=pos is empty"),
        ("a _\nb _\n\nc _\n", "column for task=pos is empty"),
        ("word,pos,ner\na,_,O\nb,_,B-X\n", "column for task=pos is empty"),
        ("a X\nb X\n\nc X\n", "Every training word of .* has the tag 'X'"),
        (
            "ships _ ship\nsailed _ sail\nfast _ fast\n",
            "plainly the tags of task=pos: .* lemmas are not taken",
        ),
        ("text,labels\nwe sail at dawn,P V I N\n", "line 2: a line holds a whole sentence"),
        ('{"tokens": ["a", "b"], "pos": ["X"]}', "line 1: 2 words have 1 tags"),
        ('{"tokens": ["a"], "upos": ["X"], "xpos": ["Y"]}', "set task.tag_column .* 'upos', 'xpos'"),
    ],
    ids=range(8),
)
@pytest.mark.slow
def test_what_holds_no_parts_of_speech_gets_no_accuracy(bench, source, content, message):
    path = source(content).path
    with pytest.raises(EmbedlabError, match=message):
        bench.evaluate(Embedding(WORDS, VALUES), "pos", train=path, dev=path, test=path)


def test_a_document_without_the_tasks_layer_is_left_out_and_counted(source, capsys):
    text = (CASES / "tagged/part-without-coreference.gold_conll").read_text()

    def counts(text, task):
        (found,) = read_all([[source(text)]], Wanted(task))
        return len(found.sentences), found.left_out

    assert counts(text, "mention") == (1, 1) and "not annotated for mention: 1." in capsys.readouterr().err
    assert counts(text, "pos") == counts(text, "ner") == (2, 0)
    assert counts(text.replace("demo/01", "pt/nt/40"), "ner") == (1, 1)
    first, end, second = text.partition("#end document")
    assert counts(first + end + second.replace("NN", "XX"), "pos") == (1, 1)


def test_a_token_or_a_rare_sentence_without_a_head_has_no_arc(source, tmp_path):
    def contexts(text):
        corpus = build_corpus(source(text).path, tmp_path / "corpus")
        found = Contexts.count(corpus, corpus.arcs, 1, Runtime())
        return sorted(context_name(found, context) for context in range(len(found.keys)))

    text = (CASES / "corpus/token-without-head.conllu").read_text()
    expected = ["sailors/nsubj", "stars/prep_by", "steer/nsubj^-1", "steer/prep_by^-1"]
    assert contexts(text) == contexts(text * 3 + row(1, "...")) == expected
    assert build_corpus(source(text + row(1, "a") + row(2, "b")).path, tmp_path / "other").arcs is None


@pytest.mark.parametrize(
    ("content", "guessed"),
    [
        (
            (CASES / "vectors/header-row.csv").read_text(),
            "'Wort' and the numbers after it are taken for a header",
        ),
        ((CASES / "vectors/with-counts.txt").read_text(), "the first column of numbers is left out"),
        ("word d1 d2 d3\n" + (CASES / "vectors/no-header.txt").read_text(), None),
        (
            "Run 3,of,May,2020x\n,,,\nword,0.0,1.0,2.0\n"
            + table([w, *v] for w, v in zip(WORDS, VALUES, strict=True))
            + ",,,\n" * 9,
            None,
        ),
        ("\t0\t1\t2\n" + (CASES / "vectors/tabs.tsv").read_text(), None),
        (
            "w,x,y,z,count\nriver,1,0,0,1\nstream,.8,.6,0,2\nhill,0,1,0,1\ncafé,0,.6,-.8,1\n",
            "the last column",
        ),
    ],
    ids=range(6),
)
def test_a_header_and_counts_are_no_part_of_the_vectors(source, content, guessed):
    words, vectors, warnings = read_vectors(source(content))
    assert words == WORDS and [guessed in warning for warning in warnings] == [True] * bool(guessed)
    np.testing.assert_array_equal(vectors, VALUES)


def test_whole_numbers_that_may_be_a_dimension_are_kept_or_asked_about(source):
    text = "a 700 .1 .2\nb 9000 .3 .1\nc 50 .5 .5\n"
    with pytest.raises(EmbedlabError, match=r"the first values \(700, 9000, 50\) are whole numbers"):
        read_vectors(source(text))
    assert read_vectors(source(f"3 3\n{text}"))[1].shape == (3, 3)
    assert read_vectors(source("a 1 2 3\nb .4 .5 .6\n"))[0] == ["a", "b"]


@pytest.mark.parametrize("task", ["similarity", "analogy"])
def test_without_a_score_the_keys_stand_beside_the_words(bench, source, task):
    path = CASES / "pairs/tabs.txt" if task == "similarity" else source("river stream hill café").path
    result = bench.evaluate(bench.load(CASES / "vectors/prefixed-keys.txt"), task, path=path)
    assert result.score is None
    assert "like '/c/en/river', '/c/en/stream', '/c/en/hill', and lacks 'river'" in result.details["reason"]


def test_sharp_s_is_not_ss(bench):
    vectors = bench.load(CASES / "vectors/sharp-s.vec")
    assert bench.evaluate(vectors, "similarity", path=CASES / "pairs/sharp-s.txt").score == pytest.approx(100)


@pytest.mark.parametrize(
    ("words", "query", "expected"),
    [
        ("masse maße", "Maße", 1),
        ("maße masse", "Masse", 1),
        ("masse straße", "Maße", -1),
        ("maße", "Masse", -1),
        ("straße", "STRASSE", 0),
        ("strasse", "Straße", 0),
        ("izmir", "İzmir", 0),
        ("İzmir".lower(), "İzmir", 0),
        ("İzmir".lower(), "izmir", 0),
        ("\u0131l\u0131k", "ILIK", 0),
        ("s\u0131k", "sik", -1),
        ("οδος", "ΟΔΟΣ", 0),
    ],
)
def test_a_word_is_found_however_the_vocabulary_was_lower_cased(words, query, expected):
    words = words.split()
    assert Embedding(words, np.eye(len(words))).rows([query], fold=True).tolist() == [expected]


@pytest.mark.parametrize("name", ["raters-then-mean.csv", "two-line-field.csv"])
def test_the_mean_is_the_rating_and_a_field_may_hold_a_line_end(source, name):
    clean, text = read_pairs(InputFile(CASES / "pairs/tabs.txt")), (CASES / "pairs" / name).read_text()
    assert read_pairs(source(text)) == read_pairs(source(text.partition("\n")[2])) == clean


def test_the_rating_may_come_first_and_in_any_digits(source):
    expected = [("a", "b", 9.5), ("a", "c", -2)]
    for header in "", "score;second;first\n":
        assert read_pairs(source(header + "\uff19,5;a;b\n\u22122;a;c\n")) == expected


@pytest.mark.parametrize("header", ["word1,word2,rater 1,rater 2,rater 3\n", "w1,w2,1,2,3\n", ""])
def test_raters_without_a_mean_are_asked_about(source, header):
    saved = source(header + "a,b,1,4,2\na,c,5,3,3\nb,c,2,2,4\n")
    with pytest.raises(
        EmbedlabError, match=r"task\.rating_column .* several raters.* first rows are 'a \| b"
    ):
        read_pairs(saved)
    assert [pair.rating for pair in read_pairs(saved, 4)] == [4, 3, 2]


@given(
    st.lists(
        st.lists(st.text('ab ,;"\n', max_size=6).map("x{}y".format), min_size=3, max_size=3), min_size=1
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_whatever_csv_writes_reads_back(source, rows, separator, quoting):
    rows = [["one", "two", "three"], *rows]
    assert [
        own.cells for own in read_table(source(table(rows, delimiter=separator, quoting=quoting)), 3)
    ] == rows


@pytest.mark.parametrize("separator", "\t,")
def test_the_rows_between_two_quotation_marks_are_no_cell(source, separator):
    rows = [('"', "Q"), ("Go", "VB"), ('"', "Q"), ("he", "PRP")]
    assert pairs(read(source("\n".join(map(separator.join, rows))))) == [rows]


def test_a_quotation_mark_that_never_closes_swallows_nothing(source):
    rows = table([("id", "text"), *[(n, "well, it sailed") for n in range(5)]])
    with pytest.raises(EmbedlabError, match="line 7: a quotation mark opens a cell that does not end"):
        read_text(source(f'{rows}6,"it sank\n7,it rose\n', "a.csv"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, None) for name in ("text-column.csv", "numbered-lines.txt", "tag-columns.txt")),
        (
            "a.txt",
            table(
                [("ID", "Text", "Label"), *((n, text, "x") for n, text in enumerate(TEXTS))], delimiter=";"
            ),
        ),
        ("a.csv", table([("Reviews",), (), ("when", "body"), *(("31 Jan 2024", text) for text in TEXTS)])),
        ("a.csv", table([("text",), *zip(TEXTS)], quoting=csv.QUOTE_ALL)),
        ("a.tsv", table([("ham", text) for text in TEXTS], delimiter="\t")),
        ("a.txt", "".join(f"{n}. {text}\n" for n, text in enumerate(TEXTS, 1))),
        ("a.txt", "".join(f"__label__a {text}\n" for text in TEXTS)),
        ("a.txt", "\n".join(" ".join(f"{word}/NN" for word in text.split()) for text in TEXTS)),
        ("a.txt", "\n".join("".join(f"NN {word}\n" for word in text.split()) for text in TEXTS)),
        (
            "a.csv",
            table(
                [("sentence", "word", "tag"), *((n, w, "O") for n, s in enumerate(TEXTS) for w in s.split())]
            ),
        ),
    ],
    ids=range(12),
)
def test_no_header_id_date_number_or_tag_is_a_word(source, name, content):
    assert read_text(source(content, name) if content else InputFile(CASES / "corpus" / name)) == TEXTS


def test_the_field_names_one_of_several_columns_of_text(source):
    saved = source(table([("en", "de"), *((text, "die Fähre fuhr ab") for text in TEXTS)]), "a.csv")
    assert read_text(saved, field="en") == read_text(saved, field="1") == TEXTS
    with pytest.raises(EmbedlabError, match=r"set corpus\.field .* columns are 'en', 'de', "):
        read_text(saved)


@pytest.mark.parametrize(
    "text",
    [
        "at dawn , the ferry left the harbour\nat dusk , the ferry came back home\nso , the day was over",
        "1990 was a wet year\n1994 was a dry one\n2001 was neither",
        "a\tb\tc\nd\te\tf",
        "O captain\nmy captain",
        "1 2 3\n2 3 4\n3 4 5",
    ],
)
def test_text_that_only_resembles_a_table_stays_whole(source, text):
    assert read_text(source(text)) == [" ".join(line.split()) for line in text.split("\n")]


def test_vectors_are_no_corpus(source):
    text = "".join(f"w{n} {' '.join(str(random.Random(n).random()) for _ in range(20))}\n" for n in range(9))
    with pytest.raises(EmbedlabError, match="looks like vectors"):
        read_text(source(text))


def packed(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<a/>")
    return data.getvalue()


def tarred():
    with tarfile.open(mode="w:gz", fileobj=(data := io.BytesIO())) as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.XLSX", packed("other.xml", "xl/workbook.xml"), "an Excel workbook: save the sheet as CSV"),
        ("a", packed("[Content_Types].xml", "word/document.xml"), "a Word document: save it as plain text"),
        ("a.txt", b"%PDF-1.4\n1 0 obj\n", "a PDF"),
        ("a.txt", tarred(), "a tar archive"),
    ],
    ids=range(4),
)
def test_a_document_is_named_with_what_to_save_it_as(source, name, content, message):
    (found,) = find_sources(source(content, name).path)
    for reader in read_text, read, read_pairs, read_vectors:
        with pytest.raises(EmbedlabError, match=f"{name} is {message}"):
            reader(found)


def test_the_content_decides_how_a_file_is_unpacked(source, tmp_path):
    with xopen(tmp_path / "a.zst", "wb") as file:
        file.write(b"one")
    saved = InputFile(tmp_path / "a.zst"), source("one", "a.gz"), source(gzip.compress(b"one"), "a.xz")
    for own in *saved, source("one".encode("utf-16"), "a.xls"):
        assert list(own.lines()) == [(1, "one")]


def test_damaged_utf16_is_refused_at_its_line(source):
    with pytest.raises(EmbedlabError, match="line 2: this is not utf-16"):
        list(source("a\nb".encode("utf-16") + b"\x00\xd8c\x00", encoding="utf-16").lines())


def test_each_limit_of_size_is_refused_by_name(source):
    record = json.dumps({"text": "a b " * 500})
    with pytest.raises(EmbedlabError, match="line 2: the line is over 1,000 characters"):
        list(source(f"a\n{record}").lines(longest=1000))
    with (
        mock.patch.object(dialect, "MAX_ROW", 1000),
        pytest.raises(EmbedlabError, match="line 3: the row is over 1,000 characters"),
    ):
        read_table(source('a,b\n1,"c,d"\n2,"' + "efg\n" * 300 + '"'), 2)
    with (
        mock.patch.object(tag_reading, "MAX_LINES", 20),
        pytest.raises(EmbedlabError, match=r"b takes .* 20 lines"),
    ):
        read_all([[source(IOB2, "a")], [source(IOB2, "b")]], Wanted("ner"))
    with (
        mock.patch.object(benchmarks, "MAX_CHARACTERS", 9),
        pytest.raises(EmbedlabError, match="9 characters"),
    ):
        read_pairs(source("a b 1\n" * 2))
    with (
        mock.patch.object(conllu, "MAX_SENTENCE", 1),
        pytest.raises(EmbedlabError, match="line 2: the sentence"),
    ):
        list(conllu.read_parsed(source(row(1, "a") + row(2, "b"))))


def test_a_folder_is_read_as_most_of_its_files_are(source):
    files = [source("\n".join(LINES), "0.txt"), source(TEXTS[0], "1.txt"), source(TEXTS[1], "2.txt")]
    assert Reading.of(files).format == "text"


def test_the_result_counts_the_documents_that_were_left_out(bench):
    path = CASES / "tagged/part-without-coreference.gold_conll"
    result = bench.evaluate(Embedding(["the", "her"], np.eye(2)), "mention", train=path, dev=path, test=path)
    assert (result.details["sentences"], result.details["left_out_documents"]) == (1, 3)


@pytest.mark.slow
def test_a_stored_score_is_built_again_only_if_it_folded_a_word_wrongly(tmp_path):
    def keys():
        bench = Workbench(store=tmp_path)
        cases = ("sharp-s.vec", "sharp-s.txt"), ("header.vec", "tabs.txt")
        loaded = ((bench.load(CASES / "vectors" / own), CASES / "pairs" / path) for own, path in cases)
        return [bench.evaluate(vectors, "similarity", path=path).key for vectors, path in loaded]

    first = keys()
    for path in tmp_path.glob("score/*/manifest.json"):  # as the first release wrote them
        manifest = json.loads(path.read_text())
        del manifest["facts"]["revision"], manifest["checksum"], manifest["xxh128"]
        path.write_text(json.dumps(manifest))
    assert [old == new for old, new in zip(first, keys(), strict=True)] == [False, True]


def test_a_file_too_faint_for_a_cosine_is_refused(bench, source):
    with pytest.raises(EmbedlabError, match="too small for a cosine"):
        bench.load(source("a 1e-25 2e-25\nb 3e-25 1e-25\n").path)
