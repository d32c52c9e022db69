import contextlib
import csv
import io

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from embedlab import EmbedlabError
from embedlab.formats import conllu
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.read import read_tagged
from embedlab.formats.tagged.sentences import Wanted
from embedlab.inference.tagging.spans import decode
from tests.conftest import CASES

WORDS = st.text('abé#_(,;"-1', min_size=1, max_size=4)
PLAIN = st.text("abé/.$", min_size=1, max_size=4)
TAGS = st.sampled_from(["NN", "VBZ", "PRP$", ",", "."])
SPANS = [("ORG", "Port Vell"), ("ORG", "Maritime Board"), ("LOC", "Orla")]


def tagged(words):
    return st.lists(st.lists(st.tuples(words, TAGS), min_size=1, max_size=5), max_size=4).map(
        lambda rest: [[("Tides", "NNS"), ("turn", "VBP")], *rest]
    )


@st.composite
def spanned(draw):
    """Sentences as runs of (type or None, length), with at least one span."""
    run = st.tuples(st.sampled_from([None, "PER", "WORK-OF-ART"]), st.integers(1, 3))
    return [[(None, 2), ("PER", 2)], *draw(st.lists(st.lists(run, min_size=1, max_size=4), max_size=3))]


def read(source, task="pos", **options):
    return read_tagged(
        source if isinstance(source, InputFile) else InputFile(CASES / source), Wanted(task, **options)
    ).sentences


def pairs(sentences):
    return [list(zip(s.words, s.tags, strict=True)) for s in sentences]


def spans(sentences):
    return [(kind, " ".join(s.words[start:stop])) for s in sentences for start, stop, kind in decode(s.tags)]


def row(index, word, head="_", relation="_", misc="_", xpos="Y"):
    return f"{index}\t{word}\t_\tX\t{xpos}\t_\t{head}\t{relation}\t_\t{misc}\n"


@pytest.mark.parametrize(
    "name", ["iob2", "iob1", "iobes", "bilou", "docstart", "no-final-newline", "tab-only-gaps", "bom-crlf"]
)
def test_every_scheme_and_layout_gives_the_same_spans(name):
    sentences = read(f"tagged/{name}.txt", "ner")
    assert [len(sentence.words) for sentence in sentences] == [6, 6]
    assert spans(sentences) == SPANS and {"#", "#tides"} <= {word for s in sentences for word in s.words}


def test_ranges_and_empty_nodes_are_no_words():
    (sentence,) = read("tagged/ranges-and-empty-nodes.conllu")
    assert sentence.words == ["We", "ca", "n't", "pay", "10 000", "_"]
    assert sentence.tags == ["PRP", "MD", "RB", "VB", "CD", "NFP"]
    assert read("tagged/ranges-and-empty-nodes.conllu", tag_column="upos")[0].tags[:2] == ["PRON", "AUX"]


def test_nested_mentions_flatten_to_the_outermost():
    (sentence,) = read("tagged/nested.gold_conll", "mention")
    assert ("".join(sentence.tags), sentence.dropped) == ("BIIIIOOB", 2)


def test_mentions_of_two_entities_may_cross(source):
    brackets = ["(1-person-new", "(2", "1)", "2)", "(3-place)"]
    text = "".join(row(i, "w", misc=f"A=b|Entity={mark}|C=(d") for i, mark in enumerate(brackets, 1))
    (sentence,) = read(source(text), "mention")
    assert ("".join(sentence.tags), sentence.dropped) == ("BIIOB", 1)


def test_trees_lose_their_traces(source):
    text = "( (S (NP-SBJ (-NONE- *-1))\n (VP (VB Go) (-LRB- -LRB-) ) (. .) ))\n((X (UH Oh)))"
    assert pairs(read(source(text))) == [[("Go", "VB"), ("-LRB-", "-LRB-"), (".", ".")], [("Oh", "UH")]]


def test_in_a_pos_file_a_gap_between_two_phrases_ends_no_sentence(source):
    text = "=====\n\nGive/VB\n[ her/PRP ]\n\n[ 1\\/2/CD ]\n./.\n\n[ It/PRP ]\n(/( set/VBD|VBN\n=====\n"
    assert pairs(read(source(text))) == [
        [("Give", "VB"), ("her", "PRP"), ("1\\/2", "CD"), (".", ".")],
        [("It", "PRP"), ("(", "-LRB-"), ("set", "VBD")],
    ]


@pytest.mark.parametrize(
    ("task", "options", "tags"),
    [
        ("pos", {}, ["NNP", "VBZ"]),
        ("chunk", {}, ["B-NP", "B-VP"]),
        ("ner", {}, ["B-LOC", "O"]),
        ("ner", {"tag_column": 4}, ["B-NP", "B-VP"]),
        ("pos", {"word_column": 2, "tag_column": -3}, ["NNP", "VBZ"]),
    ],
)
def test_each_task_finds_its_column(source, task, options, tags):
    (sentence,) = read(source("1 Orla NNP B-NP B-LOC\n2 sleeps VBZ B-VP O\n"), task, **options)
    assert sentence[:2] == (["Orla", "sleeps"], tags)


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_two_columns_of_quotation_marks_are_not_one_quoted_cell(source, gap):
    (sentence,) = read(source('" " O\n" " O\nGo VB B-X\n'.replace(" ", gap)))
    assert sentence[:2] == (['"', '"', "Go"], ['"', '"', "VB"])


def test_an_empty_row_does_not_part_what_has_one_sentence_number(source):
    sentences = read(source("sentence_id,word,tag\n1,a,X\n,,\n1,b,X\n\n2,c,X\n"))
    assert [sentence.words for sentence in sentences] == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    "text",
    [
        "I PRP O\nhate VBP NEG\nit PRP O\n",
        "hello COMMA\nhow O\nyou QUESTION\n",
        "北 B-NR\n京 E-NR\n",
        "Der ART\nneue ADJA\nWord NE\nda ADV\n",
        "dogs N;PL\nran V;PST\n",
        '"Emma"\tNNP\nsells\tVBZ\n',
        "a\tDT\n#newdoc\tX\n",
        "( (\nReuters NNP\n) )\n",
        "a\tDT\n" * 2001 + "b NN\n",
    ],
    ids=range(9),
)
def test_odd_words_and_tags_are_still_the_first_and_the_last_column(source, text):
    assert pairs(read(source(text))) == [[(line.split()[0], line.split()[-1]) for line in text.splitlines()]]


@given(st.text('ab O1#\t\n,;"/()*|'), st.sampled_from(["pos", "ner"]))
def test_any_text_gives_whole_sentences_or_our_error(source, text, task):
    for content in text, "a b c\nfoo\nbar\n":
        with contextlib.suppress(EmbedlabError):
            assert all(words and len(words) == len(tags) for words, tags, *_ in read(source(content), task))


def test_a_spreadsheet_may_number_its_sentences(source):
    text = 'Sentence #,Word,POS,Tag\nSentence: 1,Orla,NNP,B-geo\n,",",",",O\nSentence: 2,"""",``,O\n'
    assert pairs(read(source(text), "ner")) == [[("Orla", "B-geo"), (",", "O")], [('"', "O")]]
    assert read(source(text), "pos", tag_column="pos")[0].tags == ["NNP", ","]


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [
        ("ner", (CASES / "tagged/missing-tag.txt").read_bytes(), "line 5: 'met' has no tag"),
        ("pos", "a DT O\nb NN\n", "line 2: 2 columns, but line 1 has 3"),
        ("ner", "a B-X\nb PER\nc I-X\n", "line 2: 'PER' is not a span tag"),
        ("ner", "a (X*\nb *\n", "line 1: '(X*' is not part of a bracket that opens and closes"),
        ("ner", '{"tokens": ["a"]}', "line 1: a record needs a list of words and a list of their tags"),
        ("pos", row(1, "a") + row(1, "b"), "line 2: word 2 was expected, not '1'"),
        ("pos", row(1, "a") + "2\tb\t_", "line 2: CoNLL-U has 10 tab-separated columns, not 3"),
        ("pos", row(1, "a") + row(2, "b", xpos="_"), "line 2: XPOS holds no tag"),
        ("mention", row(1, "a", misc="Entity=(4"), "line 1: a mention of 4 does not end"),
        ("mention", row(1, "a", misc="Entity=4)"), "line 1: a mention of 4 ends but never began"),
        ("pos", "\n((X (UH Oh))\n", "line 2: the tree that starts here is never closed"),
        ("pos", "a/DT b/NN c/NN\nd/DT e/NN f\n", "line 2: 'f' has no tag"),
        ("pos", "a" * 60_000 + " " + "b" * 60_000, "line 1: the line is over 100,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_file_and_line(source, task, content, message):
    with pytest.raises(EmbedlabError) as caught:
        read(source(content), task)
    assert f"input.txt, {message}" in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((CASES / "corpus/head-out-of-range.conllu").read_bytes(), "line 1: head '7'"),
        (row(1, "a", 0, "root") + row(2, "b", "x", "dep"), "line 2: head 'x'"),
    ],
)
def test_a_head_must_be_in_its_sentence(source, content, message):
    with pytest.raises(EmbedlabError, match=f"input.txt, {message}"):
        list(conllu.read_parsed(source(content)))


@given(tagged(WORDS), st.sampled_from([" ", "\t", " - "]))
def test_columns_read_back(source, sentences, gap):
    quoted = [word for sentence in sentences for word, _ in sentence if '"' in word]
    assume(not quoted or not all(word[0] == word[-1] == '"' and len(word) > 1 for word in quoted))
    text = "\n".join("".join(f"{word}{gap}{tag}\n" for word, tag in sentence) for sentence in sentences)
    assert pairs(read(source(text))) == sentences


@given(
    tagged(WORDS), st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), st.booleans()
)
def test_a_spreadsheets_columns_read_back(source, sentences, separator, quoting, header):
    rows = [("word", "tag")] * header + [row for sentence in sentences for row in [*sentence, ("", "")]]
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    assert pairs(read(source(text.getvalue()))) == sentences


@given(
    spanned(),
    st.sampled_from(["BIIB", "BIES", "BILU", "BMEW", "bies"]),
    st.sampled_from(["{}-{}", "{}_{}", "{1}-{0}", "()"]),
)
def test_spans_read_back_in_any_scheme(source, sentences, letters, spelling):
    def tags(kind, size):
        if not kind:
            return ["*" if spelling == "()" else "O"] * size
        if spelling == "()":
            return [f"({kind})"] if size == 1 else [f"({kind}*", *["*"] * (size - 2), "*)"]
        places = letters[3] if size == 1 else letters[0] + letters[1] * (size - 2) + letters[2]
        return [spelling.format(place.upper() if "1" in spelling else place, kind) for place in places]

    text = "\n".join("".join(f"w {tag}\n" for run in runs for tag in tags(*run)) for runs in sentences)
    expected = [(kind, " ".join("w" * size)) for runs in sentences for kind, size in runs if kind]
    assert spans(read(source(text), "ner")) == expected


@given(spanned())
def test_conll2012_and_entity_brackets_read_back(source, sentences):
    def marks(runs):
        for number, (kind, size) in enumerate(runs):
            for index in range(size):
                opens, closes = bool(kind) and index == 0, bool(kind) and index == size - 1
                yield (
                    f"({kind}" * opens + "*" + ")" * closes,
                    "(" * opens + str(number) * (opens or closes) + ")" * closes,
                )

    columns = "".join(
        "".join(
            f"d 0 {i} w NN * - - - - {name} {chain or '-'}\n" for i, (name, chain) in enumerate(marks(runs))
        )
        + "\n"
        for runs in sentences
    )
    universal = "\n".join(
        "".join(
            row(i, "w", misc=f"Entity={chain}" if chain else "_")
            for i, (_, chain) in enumerate(marks(runs), 1)
        )
        for runs in sentences
    )
    expected = [(kind, " ".join("w" * size)) for runs in sentences for kind, size in runs if kind]
    assert spans(read(source(columns), "ner")) == expected
    for text in columns, universal:
        assert spans(read(source(text), "mention")) == [("", words) for _, words in expected]


@given(tagged(PLAIN), st.sampled_from([" ", "\n  "]))
def test_trees_and_slashes_read_back(source, sentences, gap):
    trees = "\n".join(
        f"( (S (-NONE- *) {gap.join(f'({tag} {word})' for word, tag in own)}) )" for own in sentences
    )
    slashed = "\n".join(" ".join(f"{word}/{tag}" for word, tag in own) for own in sentences)
    assert pairs(read(source(trees))) == pairs(read(source(slashed))) == sentences


@given(tagged(WORDS))
def test_conllu_reads_back_and_is_recognised(source, sentences):
    trees = [
        ParsedSentence([w for w, _ in s], list(range(-1, len(s) - 1)), ["dep"] * len(s)) for s in sentences
    ]
    blocks = (
        conllu.format_sentence(t, [""] * len(s), [tag for _, tag in s])
        for t, s in zip(trees, sentences, strict=True)
    )
    saved = source("# text = a\tb\n" + "".join(blocks))
    assert list(conllu.read_parsed(saved)) == trees and pairs(read(saved)) == sentences


@pytest.mark.parametrize(
    "data",
    [
        *((CASES / "tagged" / name).read_bytes() for name in ("docstart.txt", "nested.gold_conll")),
        (CASES / "tagged/ranges-and-empty-nodes.conllu").read_bytes(),
        b'sentence;word;tag\n1;"a";B-X\n;";";O\n2;b;O\n',
        b"( (S (NP (DT a) (NN b))\n (VP (VB c) (-NONE- *)) ))\n",
        b"=====\n[ a/DT b/NN ]\nc/VB ./.\n\n[ d/NN ]\n",
    ],
    ids=range(6),
)
@given(
    at=st.integers(0, 500),
    gone=st.integers(0, 40),
    junk=st.binary(max_size=2) | st.text('\t\n ;"()#|').map(str.encode),
)
def test_damage_gives_whole_sentences_or_our_error(source, data, at, gone, junk):
    at %= len(data)
    damaged = source(data[:at] + junk + data[at + gone :])
    for task in "pos", "ner", "mention":
        with contextlib.suppress(EmbedlabError):
            for words, tags, *_ in read(damaged, task):
                assert words and all(words) and all(tags) and len(tags) == len(words)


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
