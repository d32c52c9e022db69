import contextlib
import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import EmbedlabError, Workbench
from embedlab.formats.benchmarks import Pair, Question, read_pairs, read_questions
from tests.conftest import CASES

WORDS = st.text("abé_(-,", max_size=3).map("x".__add__)
TABLES = st.fixed_dictionaries(
    {"delimiter": st.sampled_from(",;\t "), "quoting": st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
)


def table(rows, options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    bench = Workbench(store=tmp_path_factory.mktemp("store"))
    vectors = bench.load(CASES / "vectors/header.vec")
    return lambda name, task="similarity": bench.evaluate(vectors, task, path=CASES / "pairs" / name)


@pytest.mark.parametrize(
    "name",
    "tabs.txt spaces-capitals.txt header.csv semicolons.csv pos-suffixes.txt extra-columns.txt".split(),
)
def test_each_layout_gives_the_same_score(score, name):
    result = score(name)
    assert (result.details["pairs"], result.coverage, round(result.score, 2)) == (5, 1, 97.47)


def test_no_known_pair_is_no_score(score):
    result = score("none-known.txt")
    assert (result.score, result.coverage) == (None, 0)
    assert result.details["reason"] == (
        "the embedding knows 0 of the 3 pairs; it has words like 'river', 'stream', 'hill', "
        "and lacks 'quay', 'pier', 'fern'"
    )


def test_own_analogies_are_scored(score, source):
    result = score(source(": water\nriver stream hill café\nriver stream hill quay\n").path, "analogy")
    assert (result.score, result.coverage, list(result.details["sections"])) == (100, 0.5, ["water"])


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (
            read_pairs,
            (CASES / "pairs/bad-score.txt").read_bytes(),
            "line 2: the rating 'high' is not a number",
        ),
        (read_pairs, "a b nan\n", "line 1: the rating 'nan' is not a number"),
        (
            read_pairs,
            "a b 1\na c 2\nnew york city 3\n",
            "line 3: the row has 4 cells, but the table has 3 columns; a text with a space needs",
        ),
        (read_pairs, "a b n/a\na c 2\na d 3\n", "line 1: the rating 'n/a' is not a number"),
        (read_pairs, "word1,word2,x\na,b,low\na,c,2\na,d,3\n", "line 2: the rating 'low' is not a number"),
        (read_questions, ": s\na b c\n", "line 2: an analogy has 4 words, not 3"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(source, reader, content, message):
    with pytest.raises(EmbedlabError, match=f"input.txt, {message}"):
        reader(source(content))


def test_the_rating_is_the_column_so_headed_or_named(source, capsys):
    saved = source("word1,word2,freq,similarity\na,b,100,2.5\n")
    assert [read_pairs(saved, column)[0].rating for column in (None, "freq", -1)] == [2.5, 100, 2.5]
    assert not capsys.readouterr().err
    assert read_pairs(source("a b 1 2\n"))[0].rating == 1 and "task.rating_column" in capsys.readouterr().err


def test_a_header_may_put_the_columns_in_any_order(source):
    assert read_pairs(source("id,score,Word 2,Word 1\n1,2.5,b,a\n")) == [Pair("a", "b", 2.5)]
    assert read_pairs(source("word0,word1,score\na,b,2.5\n")) == [Pair("b", "a", 2.5)]
    assert read_questions(source("word4,word1,word2,word3\nd,a,b,c\n")) == [Question(*"abcd", "")]


@given(st.lists(st.tuples(WORDS, WORDS, st.floats(-9, 99)), min_size=1), TABLES, st.booleans())
def test_pairs_read_back(source, rows, options, header):
    text = table([("word1", "word2", "score")] * header + rows, options)
    assert read_pairs(source(text)) == [Pair(*row) for row in rows]


@given(st.lists(st.tuples(WORDS, WORDS, WORDS, WORDS), min_size=1), TABLES)
def test_questions_read_back(source, rows, options):
    assert read_questions(source(": s\n" + table(rows, options))) == [Question(*row, "s") for row in rows]


@pytest.mark.parametrize("name", ["semicolons.csv", "extra-columns.txt", "pos-suffixes.txt"])
@given(
    at=st.integers(0, 200),
    gone=st.integers(0, 60),
    junk=st.binary(max_size=2) | st.text('\t\n ;":#').map(str.encode),
)
def test_damage_gives_whole_items_or_our_error(source, name, at, gone, junk):
    data = (CASES / "pairs" / name).read_bytes()
    at %= len(data)
    damaged = source(data[:at] + junk + data[at + gone :])
    with contextlib.suppress(EmbedlabError):
        assert all(
            first and second and math.isfinite(rating) for first, second, rating in read_pairs(damaged)
        )
    with contextlib.suppress(EmbedlabError):
        assert all(all(question[:4]) for question in read_questions(damaged))
