"""Where a corpus's documents end, in each format, and after some of its sentences have gone."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab.corpus import build, documents
from embedlab.corpus.passages import join_texts, read_passages
from embedlab.corpus.tokens import END, Corpus
from embedlab.formats import prose
from embedlab.formats.arrays import ArrayFile
from embedlab.formats.corpora import Reading
from embedlab.formats.source import InputFile
from embedlab.inference.tokeniser import sentences_of
from tests.conftest import put


def built(passages, folder):
    """Each document's words, with `|` for the end of a sentence."""
    folder.mkdir(exist_ok=True)
    build.build(passages, folder, name="text", min_count=1, lowercase=False, budget=1 << 26)
    corpus = Corpus.open(folder)
    tokens = ["|" if at == END else corpus.words[at] for chunk in corpus.tokens.chunks() for at in chunk]
    spans = np.vstack(list(documents.spans_of(corpus.documents)))
    assert spans[-1, 1] == len(tokens)
    return [" ".join(tokens[start:stop]) for start, stop in spans]


TWO = ["It rains . | We stay . |", "Go home . |"]
RECORDS = "".join(json.dumps({"text": text}) + "\n" for text in ["It rains.\nWe stay.", "", "Go home."])


@pytest.mark.parametrize(
    ("format", "content", "expected"),
    [
        ("prose", "It rains. We stay.\n\nGo home.", TWO),
        ("wrapped", "It rains. We\nstay.\n\nGo\nhome.\n", TWO),
        ("jsonl", RECORDS, TWO),
        ("csv", 'id,text\n1,"It rains.\nWe stay."\n2,Go home.\n', TWO),
        ("wiki", '<doc id="1">\nIt rains.\n\nWe stay.\n</doc>\n<doc id="2">\nGo home.\n</doc>\n', TWO),
        ("text", "It rains .\nWe stay .", ["It rains . |", "We stay . |"]),
        ("conllu", "1\tIt\t_\tX\tX\t_\t0\troot\t_\t_\n\n" * 2, ["It | It |"]),
    ],
)
def test_each_format_has_its_documents(source, tmp_path, format, content, expected):
    assert built(read_passages(Reading.of([source(content)], format)), tmp_path / "corpus") == expected


@pytest.mark.parametrize(("files", "each"), [(3, 2), (20, 1)])
def test_among_many_short_files_each_is_a_document(tmp_path, files, each):
    sources = [InputFile(put(tmp_path / f"{n}.txt", "It rains.\nWe stay.\n")) for n in range(files)]
    assert len(built(read_passages(Reading.of(sources, "prose")), tmp_path / "corpus")) == files * each


@given(
    st.lists(st.lists(st.sampled_from(["It", "rains.", "Mr.", "(a)", "\n"])).map(" ".join)),
    st.integers(1, 30),
)
def test_the_ends_change_no_token_wherever_a_block_is_cut(monkeypatch, tmp_path, texts, block):
    monkeypatch.setattr(prose, "_BLOCK", block)
    monkeypatch.setattr("embedlab.formats.text.joined", lambda blocks, _: blocks)
    texts = [*texts, "End"]
    expected = [" ".join(" ".join([*words, "|"]) for words in sentences_of(text)) for text in texts]
    assert built(join_texts(texts), tmp_path / "corpus") == list(filter(None, expected))


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=1), st.integers(1, 9))
def test_the_sizes_that_are_left_of_what_is_kept(monkeypatch, tmp_path, masks, span):
    monkeypatch.setattr(ArrayFile.chunks, "__defaults__", (2,))
    np.save(tmp_path / "sizes.npy", np.array(list(map(len, masks)), np.int32))
    stays = np.concatenate(masks)
    kept = ((start, stays[start : start + span]) for start in range(0, len(stays), span))
    found = np.concatenate(list(documents.kept_sizes(ArrayFile(tmp_path / "sizes.npy"), kept)))
    assert found.tolist() == list(filter(None, map(sum, masks)))


def test_a_long_document_is_cut_into_equal_pieces():
    found = documents.pieces_of(np.array([[0, 4], [4, 13], [13, 14]]), 4)
    assert found.tolist() == [[0, 4], [4, 7], [7, 10], [10, 13], [13, 14]]
