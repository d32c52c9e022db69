import contextlib
import json

import numpy as np
import pytest
import safetensors.numpy
from conftest import CASES
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, EmbedlabError
from embedlab.formats import conllu
from embedlab.formats.benchmarks import Pair, Question, read_pairs, read_questions
from embedlab.formats.mentions import read_conll2012_mentions, read_conllu_mentions
from embedlab.formats.source import Source
from embedlab.formats.tagged import read_columns, read_conllu_pos, read_trees
from embedlab.formats.vectors.write import write_vectors
from embedlab.tasks.tagging.spans import decode

WORDS = st.text("abé#_(-1", min_size=1, max_size=4)


def case(name):
    return Source(CASES / name)


def row(index, word, head="_", relation="_", misc="_"):
    return f"{index}\t{word}\t_\tX\tY\t_\t{head}\t{relation}\t_\t{misc}\n"


@pytest.mark.parametrize(
    "name", ["iob2", "iob1", "iobes", "bilou", "docstart", "no-final-newline", "tab-only-gaps", "bom-crlf"]
)
def test_every_scheme_and_layout_gives_the_same_spans(name):
    sentences = list(read_columns(case(f"tagged/{name}.txt"), spans=True))
    assert [len(sentence.words) for sentence in sentences] == [6, 6]
    spans = [(kind, " ".join(s.words[start:stop])) for s in sentences for start, stop, kind in decode(s.tags)]
    assert spans == [("ORG", "Port Vell"), ("ORG", "Maritime Board"), ("LOC", "Orla")]


def test_ranges_and_empty_nodes_are_no_words():
    (sentence,) = read_conllu_pos(case("tagged/ranges-and-empty-nodes.conllu"))
    assert sentence.words == ["We", "ca", "n't", "pay", "10 000", "_"]
    assert sentence.tags == ["PRP", "MD", "RB", "VB", "CD", "NFP"]


def test_nested_mentions_flatten_to_the_outermost():
    (sentence,) = read_conll2012_mentions(case("tagged/nested.gold_conll"))
    assert ("".join(sentence.tags), sentence.dropped) == ("BIIIIOOB", 2)


def test_mentions_of_two_entities_may_cross(source):
    brackets = ["(1-person-new", "(2", "1)", "2)", "(3-place)"]
    text = "".join(row(i, "w", misc=f"A=b|Entity={mark}|C=(d") for i, mark in enumerate(brackets, 1))
    (sentence,) = read_conllu_mentions(source(text))
    assert ("".join(sentence.tags), sentence.dropped) == ("BIIOB", 1)


def test_trees_lose_their_traces(source):
    text = "( (S (NP-SBJ (-NONE- *-1))\n (VP (VB Go) (-LRB- -LRB-) ) (. .) ))\n((X (UH Oh)))"
    assert [s[:2] for s in read_trees(source(text))] == [
        (["Go", "-LRB-", "."], ["VB", "-LRB-", "."]),
        (["Oh"], ["UH"]),
    ]


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_columns, (CASES / "tagged/missing-tag.txt").read_bytes(), "line 5: 'met' has no tag"),
        (read_columns, "1 We PRP\n2 pay VB\n3 up RP\n", "line 1: the first column holds numbers"),
        (read_columns, "a DT O\nb NN\n", "line 2: 2 columns, but line 1 has 3"),
        (lambda s: read_columns(s, spans=True), "a O\nb PER\n", "line 2: 'PER' is not a span tag"),
        (conllu.read_parsed, (CASES / "corpus/head-out-of-range.conllu").read_bytes(), "line 1: head '7'"),
        (conllu.read_parsed, row(1, "a", 0, "root") + row(2, "b", "x", "dep"), "line 2: head 'x'"),
        (conllu.read_parsed, row(1, "a") + row(1, "b"), "line 2: word 2 was expected, not '1'"),
        (conllu.read_parsed, row(1, "a") + "2\tb\t_", "line 2: CoNLL-U has 10 tab-separated columns, not 3"),
        (read_conllu_mentions, row(1, "a", misc="Entity=(4"), "line 1: a mention of 4 does not end"),
        (read_conllu_mentions, row(1, "a", misc="Entity=4)"), "line 1: a mention of 4 ends but never began"),
        (read_trees, "\n((X (UH Oh))\n", "line 2: the tree that starts here is never closed"),
        (read_pairs, "a b 1\na c high\n", "line 2: the rating 'high' is not a number"),
        (read_pairs, "a b nan\n", "line 1: the rating 'nan' is not a number"),
        (read_questions, ": s\na b c\n", "line 2: an analogy has 4 words, not 3"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(source, reader, content, message):
    with pytest.raises(EmbedlabError) as caught:
        list(reader(source(content)))
    assert f"input.txt, {message}" in str(caught.value)


@given(
    st.lists(st.lists(st.tuples(WORDS, WORDS), min_size=1), min_size=1), st.sampled_from([" ", "\t", " x "])
)
def test_columns_read_back(source, sentences, gap):
    text = "\n".join("".join(f"{word}{gap}{tag}\n" for word, tag in sentence) for sentence in sentences)
    assert [list(zip(s.words, s.tags, strict=True)) for s in read_columns(source(text))] == sentences


@given(st.lists(st.lists(WORDS, min_size=1), min_size=1))
def test_conllu_reads_back_and_is_recognised(source, sentences):
    blocks = ("".join(row(i + 1, word, i, "dep") for i, word in enumerate(words)) for words in sentences)
    saved = source("# text = a\tb\n" + "\n".join(blocks))
    assert conllu.is_conllu(saved)
    expected = [(words, list(range(-1, len(words) - 1)), ["dep"] * len(words)) for words in sentences]
    assert list(conllu.read_parsed(saved)) == expected


@given(st.lists(st.tuples(st.text("abé", min_size=1), WORDS, st.floats(-9, 99)), min_size=1))
def test_benchmarks_read_back(source, rows):
    assert read_pairs(source("".join(f"{a}\t{b}\t{x}\r\n" for a, b, x in rows))) == [Pair(*r) for r in rows]
    questions = read_questions(source(": s\n" + "".join(f"{a} {b} {b} {a}\n" for a, b, _ in rows)))
    assert questions == [Question(a, b, b, a, "s") for a, b, _ in rows]


@pytest.mark.parametrize(
    ("reader", "name"),
    [
        (read_columns, "tagged/docstart.txt"),
        (read_conllu_pos, "tagged/ranges-and-empty-nodes.conllu"),
        (read_conllu_mentions, "tagged/ranges-and-empty-nodes.conllu"),
        (read_conll2012_mentions, "tagged/nested.gold_conll"),
        (conllu.read_parsed, "corpus/parsed-ud.conllu"),
    ],
)
@given(at=st.integers(0, 500), gone=st.integers(0, 6), junk=st.binary(max_size=3))
def test_damage_gives_whole_sentences_or_our_error(source, reader, name, at, gone, junk):
    data = (CASES / name).read_bytes()
    at %= len(data)
    with contextlib.suppress(EmbedlabError):
        for words, labels, *_ in reader(source(data[:at] + junk + data[at + gone :])):
            assert all(words) and len(labels) == len(words)


@pytest.mark.parametrize("suffix", [".vec", ".txt", ".bin"])
def test_gensim_loads_an_export_exactly(tmp_path, suffix):
    embedding = Embedding(["café", "nan", "#"], np.random.default_rng(0).normal(size=(3, 5)))
    write_vectors(embedding, tmp_path / f"new/out{suffix}")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / f"new/out{suffix}", binary=suffix == ".bin")
    assert loaded.index_to_key == embedding.words
    np.testing.assert_array_equal(loaded.vectors, embedding.vectors)


def test_only_safetensors_holds_a_word_with_a_space(tmp_path):
    embedding = Embedding(["10 000", "é"], np.eye(2))
    with pytest.raises(EmbedlabError, match="cannot hold the word '10 000'"):
        write_vectors(embedding, tmp_path / "out.vec")
    assert not list(tmp_path.iterdir())
    write_vectors(embedding, tmp_path / "out.safetensors")
    tensors = safetensors.numpy.load_file(tmp_path / "out.safetensors")
    assert json.loads(tensors["words"].tobytes()) == embedding.words
    np.testing.assert_array_equal(tensors["vectors"], np.eye(2))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A title\n" + row(1, "a") + row(2, "b"), True),
        (row(1, "a").replace("\t", "  "), True),
        ("1 man went to mow 2 meadows with his dog\n", False),
        ("# only a comment\n", False),
    ],
)
def test_damaged_conllu_is_not_taken_for_text_nor_text_for_conllu(source, text, expected):
    assert conllu.is_conllu(source(text)) == expected
