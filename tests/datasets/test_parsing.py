"""With the real en_core_web_sm."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import EmbedlabError
from embedlab.datasets import parsing
from embedlab.datasets.parsing import Parser
from embedlab.formats import conllu
from embedlab.formats.corpora import Reading
from embedlab.formats.source import InputFile
from tests.conftest import CASES, build_corpus

TEXT = "".join(f"Sailors steer by {number} stars.  They don't\tsleep.\n\n" for number in range(2, 32))


@pytest.fixture
def parse(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "_CHUNK", 200)

    def parse(source, name="out.conllu", workers=1):
        is_new = Parser(pipeline, tmp_path / "chunks", workers).parse(Reading.of([source]), tmp_path / name)
        return is_new and list(conllu.read_parsed(InputFile(tmp_path / name)))

    return parse


def test_prose_becomes_trees_whose_prepositions_collapse(parse, source, tmp_path):
    sentences = parse(source(TEXT), "out.conllu.gz")
    assert len(sentences) == 60 and sentences[1].words == ["They", "do", "n't", "sleep", "."]
    assert sentences[-2][1:] == ([1, -1, 1, 4, 2, 1], ["nsubj", "ROOT", "prep", "nummod", "pobj", "punct"])
    text = gzip.decompress((tmp_path / "out.conllu.gz").read_bytes()).decode()
    assert text.startswith("# parser = en_core_web_sm 3.") and "\tsteer\t_\tVERB\tVBP\t" in text
    assert "prep_by" in build_corpus(tmp_path / "out.conllu.gz", tmp_path / "corpus").arcs.names


def test_tokens_and_sentences_that_are_given_stay(parse, source):
    (sentence,) = parse(source("Don't go . We well-wishers stay .\n"))
    assert sentence.words == ["Don't", "go", ".", "We", "well-wishers", "stay", "."]
    (sentence,) = parse(InputFile(CASES / "tagged/ranges-and-empty-nodes.conllu"))
    assert sentence.words == ["We", "ca", "n't", "pay", "10 000", "_"]


@pytest.mark.slow
def test_two_processes_write_what_one_does(parse, source):
    assert parse(source(TEXT), "one.conllu") == parse(source(TEXT), "two.conllu", workers=2)


def test_an_interrupted_parse_carries_on_and_a_finished_one_is_not_redone(
    parse, source, tmp_path, monkeypatch
):
    expected, done, whole = parse(source(TEXT), "unbroken.conllu"), [], parsing._parse_chunk

    def counted(chunk, *others):
        done.append(chunk)
        if len(done) == 4:
            raise KeyboardInterrupt
        whole(chunk, *others)

    monkeypatch.setattr(parsing, "_parse_chunk", counted)
    with pytest.raises(KeyboardInterrupt):
        parse(source(TEXT))
    assert not (tmp_path / "out.conllu").exists()
    cut = parsing._parsed(done[0])
    cut.write_bytes(cut.read_bytes()[:-9])
    assert parse(source(TEXT)) == expected
    assert [done.count(chunk) for chunk in dict.fromkeys(done)] == [2, 1, 1, 2, 1, 1]
    assert not list(tmp_path.glob("chunks/*/*"))
    assert parse(source(TEXT)) is False and len(parse(source(TEXT + "It ends, at last.\n"))) == 61


def test_a_pipeline_that_was_edited_parses_anew(pipeline, source, tmp_path):
    nlp, reading = parsing.pipelines.load(pipeline), Reading.of([source("Go on, then.")])
    nlp.to_disk(tmp_path / "edited")
    parser = Parser(str(tmp_path / "edited"), tmp_path / "chunks", 1)
    assert [parser.parse(reading, tmp_path / "a.conllu") for _ in range(2)] == [True, False]
    with (tmp_path / "edited/attribute_ruler/patterns").open("ab") as file:
        file.write(b" ")
    assert parser.parse(reading, tmp_path / "a.conllu")


def test_a_treebank_is_not_written_over(parse, source):
    gold = source((CASES / "corpus/parsed-ud.conllu").read_text(), "out.conllu").path
    with pytest.raises(EmbedlabError, match="was not made by embedlab"):
        parse(source(TEXT))
    assert gold.read_text() == (CASES / "corpus/parsed-ud.conllu").read_text()


@pytest.mark.parametrize(
    ("text", "warned"), [(TEXT, False), ("Il fait très beau cet été, dit-elle. " * 9, True)]
)
def test_another_language_gets_a_warning(parse, source, capsys, text, warned):
    parse(source(text))
    assert ("does not look like the language" in capsys.readouterr().err) == warned


@pytest.mark.slow
def test_a_pipeline_without_a_parser_is_refused(tmp_path):
    import spacy

    spacy.blank("fr").to_disk(tmp_path)
    with pytest.raises(EmbedlabError, match="has no dependency parser"):
        Parser(str(tmp_path), tmp_path, 1).check()


@given(st.lists(st.text("ab. \n。")))
def test_long_lines_are_cut_without_losing_or_joining_anything(monkeypatch, blocks):
    monkeypatch.setattr(parsing, "_LONGEST", 5)
    lines, text = list(parsing._short_lines(blocks)), "".join(blocks)
    assert max(map(len, lines)) <= 5 and "".join(lines) == text.replace("\n", "")
    assert len(lines) > text.count("\n")
