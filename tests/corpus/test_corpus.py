from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embedlab import EmbedlabError
from embedlab.corpus import cooccurrence
from embedlab.corpus.dependencies import Contexts
from embedlab.corpus.passages import join_sentences, read_passages
from embedlab.corpus.prepositions import collapse_prepositions
from embedlab.corpus.tally import RECORD, tally
from embedlab.corpus.tokens import END, UNKNOWN
from embedlab.formats.conllu import ParsedSentence, read_parsed
from embedlab.formats.conllu_blocks import blocks_of, read_blocks
from embedlab.formats.corpora import Reading
from embedlab.formats.source import InputFile
from embedlab.system.runtime import Runtime
from tests.conftest import CASES, build_corpus


def context_name(contexts, context):
    word, low = divmod(int(contexts.keys[context]), 1 << 32)
    return f"{contexts.corpus.words[word]}/{contexts.arcs.names[low // 2]}{'^-1' if low % 2 else ''}"


def named_pairs(corpus, min_count=1):
    contexts = Contexts.count(corpus, corpus.arcs, min_count, Runtime())
    pairs = zip(*contexts.pairs(corpus.spans(3)), strict=True)
    return sorted((corpus.words[word], context_name(contexts, context)) for word, context in pairs)


def test_ids_follow_frequency_and_rare_words_keep_their_place(corpus_of):
    corpus = corpus_of("b A rare a\n\na b", min_count=2)
    assert (corpus.words, corpus.counts.tolist(), corpus.size) == (["a", "b"], [3, 2], 6)
    assert np.load(corpus.tokens.path).tolist() == [1, 0, UNKNOWN, 0, END, 0, 1, END]


def test_case_can_be_kept(corpus_of):
    assert corpus_of("a A a", lowercase=False).words == ["a", "A"]


def test_reserved_looking_words_are_ordinary(corpus_of):
    corpus = corpus_of((CASES / "corpus/reserved-words.txt").read_bytes())
    assert corpus.size == corpus.counts.sum() == 12
    assert {"<unk>", "<s>", "</s>", "<pad>"} < set(corpus.words)


@pytest.mark.parametrize(
    ("text", "message"), [("", "is empty"), (" \n\n", "is empty"), ("a b", "min_count=2")]
)
def test_a_corpus_without_words_is_refused(corpus_of, text, message):
    with pytest.raises(EmbedlabError, match=message):
        corpus_of(text, min_count=2)


def test_spans_tile_a_corpus_that_is_one_long_line(corpus_of):
    corpus = corpus_of("one two three " * 200_000)
    spans = corpus.spans(256)
    assert corpus.size == 600_000
    assert spans[0, 0] == 0 and spans[-1, 1] == 600_001 and (spans[1:, 0] == spans[:-1, 1]).all()
    assert np.diff(spans).max() <= 10_256


def test_spans_end_with_sentences(topics):
    assert (np.load(topics.tokens.path)[topics.spans(20)[:, 1] - 1] == END).all()


@pytest.mark.parametrize("name", ["parsed-ud", "parsed-prep-pobj"])
def test_both_label_styles_give_the_same_four_pairs(tmp_path, name):
    assert named_pairs(build_corpus(CASES / f"corpus/{name}.conllu", tmp_path)) == [
        ("sailors", "steer/nsubj^-1"),
        ("stars", "steer/prep_by^-1"),
        ("steer", "sailors/nsubj"),
        ("steer", "stars/prep_by"),
    ]


def test_a_preposition_of_several_words_collapses_but_a_possessive_does_not():
    words = ["left", "Because", "of", "Ann", "'s", "dog"]
    sentence = ParsedSentence(
        words, [-1, 5, 1, 5, 3, 0], ["root", "case", "fixed", "nmod:poss", "case", "obl"]
    )
    names, _, heads, relations, _ = collapse_prepositions(next(blocks_of([sentence])))
    assert heads.tolist() == [-1, -1, -1, 5, 3, 0, -1]
    assert [names[at] for at in relations[3:6]] == ["nmod:poss", "case", "prep_because_of"]


@st.composite
def conllu_lines(draw):
    """Mostly sound, with now and then a cell or a line that is odd or wrong."""
    lines = []
    for size in draw(st.lists(st.integers(1, 4), min_size=1, max_size=4)):
        relations = (
            st.just("_")
            if draw(st.integers(0, 5)) == 0
            else st.sampled_from(["_", "obl", "case", "pobj", "prep"])
        )
        for number in range(1, size + 1):
            head = draw(st.sampled_from(["_", *(str(n) for n in range(size + 1) if n != number)]))
            word = draw(st.sampled_from(["a", "By", "New York", "e\u0301", "é", "#", "_"]))
            lines.append([str(number), word, *"____", head, draw(relations), "_", "_"])
        lines.append([""])
    for _ in range(draw(st.integers(0, 2))):
        cells = draw(st.sampled_from(lines))
        if draw(st.booleans()):
            odd = draw(st.sampled_from(["", " ", "1", "01", "9", "1-2", "x", "\ufeff1", "a\tb"]))
            cells[draw(st.sampled_from([0, 1, 6, 7, 9])) % len(cells)] = odd
        else:
            lines.insert(lines.index(cells), draw(st.sampled_from([["# c"], [""], [" "], ["1-2", *"_" * 9]])))
    return draw(st.sampled_from(["\n", "\r\n"])).join(map("\t".join, lines))


@settings(max_examples=300)
@given(conllu_lines(), st.sampled_from([40, 1 << 20]))
def test_the_conllu_kernel_gives_what_the_plain_reader_does_or_its_error(source, monkeypatch, text, block):
    def read(passages):
        try:
            return [
                (own.words[word], head, own.labels[label])
                for own in passages
                for word, head, label in zip(own.order, own.heads, own.label_order, strict=True)
            ]
        except EmbedlabError as error:
            return str(error)

    monkeypatch.setattr("embedlab.formats.source._BLOCK", block)
    file = source(text)
    assert read(read_passages(Reading([file], "conllu"))) == read(join_sentences(read_parsed(file)))


def test_a_real_treebank_never_leaves_the_kernel(data_dir):
    file = InputFile(data_dir / "ud-ewt/en_ewt-ud-dev.conllu")
    words = [block.names[word] for block in read_blocks(file, bool) for word in block.words if word]
    assert words == [word for sentence in read_parsed(file) for word in sentence.words]


def test_rare_contexts_give_no_pairs(corpus_of):
    text = (CASES / "corpus/parsed-ud.conllu").read_text()
    pairs = named_pairs(corpus_of(text + text.replace("Sailors", "Pilots").replace("stars", "eye")), 2)
    assert [word for word, _ in pairs] == ["eye", "pilots", "sailors", "stars"]


def test_a_partly_parsed_corpus_counts_as_unparsed(corpus_of):
    text = (CASES / "corpus/parsed-ud.conllu").read_text() + "1\tHi\t_\t_\t_\t_\t_\t_\t_\t_\n"
    corpus = corpus_of(text)
    assert corpus.size == 5 and corpus.arcs is None


@pytest.mark.parametrize("memory", [0, 64])  # with none, the table has 16 slots and spills
@given(st.lists(st.text("abcdefg", max_size=12), max_size=6), st.integers(1, 4), st.sampled_from([3, 1000]))
@pytest.mark.slow
def test_cooccurrences_equal_a_plain_count(corpus_of, memory, sentences, window, chunk):
    sentences = ["aa", *sentences]
    corpus = corpus_of("\n".join(map(" ".join, sentences)), min_count=2)
    expected = Counter()
    for sentence in sentences:
        ids = [corpus.words.index(word) for word in sentence if word in corpus.words]
        for i, j in np.ndindex(len(ids), len(ids)):
            if 0 < abs(i - j) <= window:
                expected[ids[i], ids[j]] += 1 / abs(i - j)
    with mock.patch.object(cooccurrence, "_CHUNK", chunk):
        batches = list(cooccurrence.count_cooccurrences(corpus, window, Runtime(memory_mb=memory)))
    words, contexts, counts = map(np.concatenate, zip(*batches, strict=True))
    assert len(counts) == len(expected)
    assert dict(zip(zip(words, contexts, strict=True), counts, strict=True)) == pytest.approx(dict(expected))


@pytest.mark.parametrize("budget", [1 << 10, 1 << 14, 1 << 24])  # two levels of files, one, and none
def test_a_tally_is_exact_past_32_bits_whatever_its_budget(tmp_path, budget):
    random = np.random.default_rng(0)
    records = np.empty(30_000, RECORD)
    records["key"], records["weight"] = (random.integers(1, 5000, 30_000) << 33) + 1, 2**32 + 1
    sums = np.concatenate(list(tally(np.array_split(records, 7), len(records), budget, tmp_path)))
    keys, times = np.unique(records["key"], return_counts=True)
    assert sorted(sums.tolist()) == list(zip(keys.tolist(), (times * (2**32 + 1)).tolist(), strict=True))
    assert abs(np.corrcoef(sums["key"], np.arange(len(sums)))[0, 1]) < 0.05
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (
            ["corpus/parsed-ud.conllu", "corpus/reserved-words.txt"],
            r"conllu is CoNLL-U but .*txt is plain text",
        ),
        (["corpus/reserved-words.txt", "corpus/text-column.csv"], r"txt is plain text but .*csv is a table"),
    ],
)
def test_files_that_would_be_misread_as_text_are_refused(names, message):
    with pytest.raises(EmbedlabError, match=message):
        list(read_passages(Reading.of([InputFile(CASES / name) for name in names])))


@pytest.mark.parametrize("budget", [1, 1 << 26])
def test_each_word_keeps_its_most_frequent_spelling(corpus_of, budget):
    corpus = corpus_of("The ACE of Paris\nthe ace ACE\nthe Of\n", budget=budget)
    assert dict(zip(corpus.words, corpus.spellings, strict=True)) == {
        **{"ace": "ACE", "the": "the", "of": "of", "paris": "Paris"}
    }
