"""Each kind of corpus file, and the tokeniser."""

import contextlib
import json
import re
import textwrap
import tracemalloc
import zipfile
from itertools import accumulate, pairwise
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import EmbedlabError
from embedlab.corpus.passages import read_passages
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.workspace import Workspace
from embedlab.formats import conllu, prose, tokeniser
from embedlab.formats import source as source_module
from embedlab.formats.corpora import Reading
from embedlab.formats.source import InputFile
from embedlab.inference.tokeniser import _split_by_rules, split_chunk
from embedlab.models.cbow import CBOW
from embedlab.store.entries import Store
from tests.conftest import build_corpus

STORY = (
    "The keeper, who didn't sleep, lit the lamp at dusk and watched the boats come in. " * 3 + "It rained."
)
TOKENS = ["The keeper , who did n't sleep , lit the lamp at dusk and watched the boats come in ."] * 3 + [
    "It rained ."
]


def lines(passages):
    text = "".join(
        f"{words[place]} " if words[place] else "\n" for words, order, *_ in passages for place in order
    )
    return [line.strip() for line in text.split("\n") if line]


def tokenised(*blocks):
    return lines(tokeniser.tokenise(blocks))


def read(source, format="auto", field="text"):
    return lines(read_passages(Reading.of([source], format, field)))


def wiki(text):
    return f'<doc id="1" url="u?a=b" title="A > B">\n{text}\n</doc>\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't, can't; she's (here).", "I do n't , ca n't ; she 's ( here ) ."),
        ("\u201cIt\u2019s Mr. O'Neil's,\u201d we said.", "\" It 's Mr. O'Neil 's , \" we said ."),
        ("It cost $3,000.50 in the U.S. on 1/2/2020.", "It cost $ 3,000.50 in the U.S. on 1/2/2020 ."),
        (
            "A well-known e-mail: a@b.org, http://b.org/x.",
            "A well - known e-mail : a@b.org , http://b.org/x .",
        ),
        ("Wait... Why?! 'Cannot' be.", "Wait ...|Why ?!|' Can not ' be ."),
        ("L'été, qu'il dit. Ça va.", "L' été , qu' il dit .|Ça va ."),
        ("Привет, мир! ¿Qué?", "Привет , мир !|¿ Qué ?"),
        ("यह हिन्दी है। वह भी।", "यह हिन्दी है ।|वह भी ।"),
        ("你好。再见", "你 好 。|再 见"),
    ],
)
def test_tokens_and_sentences(text, expected):
    assert tokenised(text) == expected.split("|")


@given(st.text("aAn't.,-1(\") \né語。"), st.data())
def test_the_tokeniser_loses_nothing_wherever_a_block_ends(text, data):
    whole = tokenised(text)
    assert "".join("".join(whole).split()) == "".join(text.split())
    cut = data.draw(
        st.sampled_from([0, *(at + 1 for at, character in enumerate(text) if character.isspace())])
    )
    assert tokenised(text[:cut], text[cut:]) == whole


@given(
    st.tuples(
        st.text('("'),
        st.sampled_from("a I Mr etc Word gonna 12 pre Inc c UN www".split()),
        st.sampled_from(["", *"'s -word -Inc -I -gotta -pre -Mr".split()]),
        st.text(')"'),
        st.text(",;:.", max_size=1),
    )
)
def test_the_short_cut_for_plain_words_agrees_with_the_rules(parts):
    assert split_chunk("".join(parts)) == _split_by_rules("".join(parts))


@pytest.mark.parametrize(
    ("name", "least"), [("ud-ewt/en_ewt-ud-test.conllu", 0.98), ("ud-gum/en_gum-ud-test.conllu", 0.99)]
)
def test_english_tokens_agree_with_the_treebanks(data_dir, name, least):
    def spans(words):
        return set(pairwise(accumulate((len(word.replace(" ", "")) for word in words), initial=0)))

    source = InputFile(data_dir / name)
    texts = [line.removeprefix("# text = ") for _, line in source.lines() if line.startswith("# text = ")]
    both = total = 0
    for text, sentence in zip(texts, conllu.read_parsed(source), strict=True):
        ours, theirs = spans(" ".join(tokenised(text)).split()), spans(sentence.words)
        both, total = both + 2 * len(ours & theirs), total + len(ours) + len(theirs)
    assert both / total > least


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("text", "\n".join(TOKENS)),
        ("prose", STORY),
        ("wrapped", textwrap.fill(STORY, 45) + "\n"),
        ("wiki", wiki(STORY.replace("the boat", '<br><a href="Boat">the boat</a>').replace("'", "&#39;"))),
        (
            "jsonl",
            "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in (STORY[:-10], None, "It rained.")),
        ),
        (
            "conllu",
            "\n".join(
                "".join(f"{i}\t{w}" + "\t_" * 8 + "\n" for i, w in enumerate(s.split(), 1)) for s in TOKENS
            ),
        ),
    ],
    ids=lambda value: value[:7],
)
def test_each_format_is_recognised_and_gives_the_same_sentences(source, format, text):
    assert Reading.of([source(text)]).format == format
    assert read(source(text)) == TOKENS

    @given(
        st.integers(0, len(text)),
        st.integers(0, 30),
        st.binary(max_size=2) | st.text('\n\t "<{[').map(str.encode),
    )
    def damage_gives_words_or_our_error(at, gone, junk):
        with contextlib.suppress(EmbedlabError):
            assert all(read(source(text.encode()[:at] + junk + text.encode()[at + gone :])))

    damage_gives_words_or_our_error()


@given(st.lists(st.lists(st.text("abé語", min_size=1), min_size=1), min_size=1), st.integers(70, 120))
def test_paragraphs_read_back_across_blocks(source, paragraphs, block):
    paragraphs = [[word[:9] for word in words] for words in paragraphs]
    texts = list(map(" ".join, paragraphs))
    saved = {
        "prose": "\n".join(texts),
        "wrapped": "\n \n".join(map("\n".join, paragraphs)),
        "wiki": "".join(map(wiki, texts)),
        "jsonl": "\n".join(json.dumps({"text": text}) for text in texts),
    }
    with mock.patch.object(source_module, "_BLOCK", block), mock.patch.object(prose, "_BLOCK", block):
        for format, text in saved.items():
            assert read(source(text), format) == tokenised("\n".join(texts)), format


def test_abbreviations_do_not_make_text_without_punctuation_raw(source):
    text = (
        "<unk> of acme corp. and calif. based well-known firms\nshares of Acme Corp. Rose at acme inc.\n" * 9
    )
    assert Reading.of([source(text)]).format == "text"
    assert Reading.of([source("the boats came in. It rained\nthe lamp was lit.\n")]).format == "prose"


def test_a_json_field_is_named_or_suggested(source):
    saved = source('{"body": {"txt": "One."}}\n{"body": {"txt": ["a", "b"]}}\n')
    assert read(saved, field="body.txt") == ["One .", "a b"]
    with pytest.raises(
        EmbedlabError, match=r"line 1: the record has no 'text'; set corpus\.field: choose from body"
    ):
        read(saved)
    with pytest.raises(EmbedlabError, match="line 2: JSON Lines has a whole record on each line"):
        read(source('{"text": "a"}\n{"text": "b\n'))


def test_other_json_is_not_taken_for_prose(source):
    with pytest.raises(EmbedlabError, match="one JSON array, not JSON Lines"):
        read(source('[\n  {"text": "a"}\n]'))
    with pytest.raises(EmbedlabError, match="line 1: JSON Lines has a whole record"):
        read(source('// exported\n{"text": "a"}', "a.jsonl"))


def test_the_reading_is_said_and_can_be_overridden(source, tmp_path, capsys):
    workspace, path = Workspace(Store(tmp_path / "store"), tmp_path), str(source(STORY).path)
    metadata = [
        CorpusRecipe("", path, 1, format=format).entry(workspace).metadata for format in ("auto", "text")
    ]
    assert [(own["reading"], own["size"]) for own in metadata] == [("prose", 63), ("text", 50)]
    said = capsys.readouterr().err
    assert "input.txt as raw prose; corpus.format names another" in said and "corpus.format=prose" in said


def test_an_archive_counts_as_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, text in {
            "x/1.txt": "a b",
            "x/2.txt": "c",
            "y.txt": "d e f g",
            "__MACOSX/._y": "\0",
        }.items():
            archive.writestr(name, text)
    workspace = Workspace(Store(tmp_path / "store"), tmp_path)
    recipes = (CorpusRecipe("", f"{tmp_path}/a.zip{inside}", 1) for inside in ("", "/x", "/*2.txt"))
    assert [recipe.entry(workspace).metadata["size"] for recipe in recipes] == [7, 3, 1]


def test_a_script_without_spaces_gets_a_warning(source, capsys):
    read(source("灯台守は夕暮れに灯をともした。雨が降っていた。\n"))
    assert "no spaces between its words" in capsys.readouterr().err


@pytest.mark.slow
def test_every_token_of_one_very_long_line_is_trained_on_in_bounded_memory(source, tmp_path):
    path = source(" ".join(f"w{number}" for number in range(1000)).encode().__add__(b" ") * 17_000).path
    build_corpus(source("a b", "short.txt").path, tmp_path / "short")  # which compiles the kernel
    tracemalloc.start()
    corpus = build_corpus(path, tmp_path / "corpus")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert corpus.size == 17_000_000 and peak < path.stat().st_size / 2
    model = CBOW(corpus, dim=2, window=1, seed=1, epochs=1, lr=0.01, negatives=1, subsample=0)
    shards = [shard for step in model.train_dataloader() for shard in step]
    assert sum(len(model.streams[0].examples(shard)[1]) for shard in shards) == 17_000_000


@pytest.mark.slow
def test_wikipedias_published_sizes(data_dir, monkeypatch):
    """Those are by ASCII white space, and with the few tags that WikiExtractor let through."""
    found = []
    monkeypatch.setattr(prose, "_without_markup", lambda text: text)
    reading = Reading.of([source := InputFile(data_dir / "corpora/enwiki-2015-AA.txt.xz")])
    for block in reading.blocks(source, lambda _: None):
        text, tags = re.subn(rb"(?m)^<doc .*$", b"", block.encode())
        found.append((tags, sum(bool(line.strip()) for line in text.split(b"\n")), len(text.split())))
    assert reading.format == "wiki" and tuple(map(sum, zip(*found, strict=True))) == (
        6_514,
        310_946,
        16_232_081,
    )
