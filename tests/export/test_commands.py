"""What was scored is what ships: exports, their cards, saved taggers, neighbours and comparisons."""

import hashlib
import json
import re
import shlex
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, EmbedlabError, Tagger, Workbench
from embedlab.inference.model_file import ModelFile
from embedlab.inference.tagging import tagger as tagger_module
from embedlab.inference.tagging.tags import Text
from embedlab.inference.tokeniser import offsets
from tests.conftest import TOPICS, call, put, results

QUIET = ["threads=1", "logger=none", "floor=false"]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory, topics_file):
    """A folder in which a tagger was scored and saved, and whose store is gone. Some words are unseen."""
    folder, random = tmp_path_factory.mktemp("shipped"), np.random.default_rng(0)
    words = [*np.ravel(TOPICS), "Seaside", "skyline", "SEA1"]
    sentences = (
        "".join(f"{w} {'B-SEA' if ('sea' in w.lower()) != (random.random() < 0.15) else 'O'}\n" for w in some)
        for some in random.choice(words, (300, 6))
    )
    task = [
        "task=ner",
        f"task.train={put(folder / 'tags.txt', chr(10).join(sentences))}",
        "tagger.epochs=3",
        "tagger.model=window",
        *QUIET,
    ]
    files = ["export=svd.safetensors", "tagger.save=ner.safetensors"]
    call(folder, "evaluate", "-m", f"corpus.path={topics_file}", "embedding=svd", "dim=8", *task, *files)
    shutil.rmtree(folder / "outputs")
    ((job, result),) = results(folder / "multirun").items()
    return folder, task, result, (job / "predictions.conll").read_text()


def test_without_the_store_the_export_gives_the_very_score(shipped, tmp_path):
    folder, task, result, _ = shipped
    call(tmp_path, "evaluate", "embedding=file", f"embedding.path={folder}/svd.safetensors", *task)
    (again,) = results(tmp_path / "outputs").values()
    assert (again["score"], again["details"]) == (result["score"], result["details"]) and 50 < again[
        "score"
    ] < 99


@pytest.mark.slow
def test_beside_another_file_both_are_scored_as_the_export_was(shipped, tmp_path):
    folder, task, result, _ = shipped
    Embedding.load(folder / "svd.safetensors").save(tmp_path / "plain.vec")
    call(
        tmp_path,
        "evaluate",
        "-m",
        "embedding=file",
        f"embedding.path=plain.vec,{folder}/svd.safetensors",
        *task,
    )
    assert [own["score"] for own in results(tmp_path / "multirun").values()] == [result["score"]] * 2


def test_the_saved_tagger_gives_the_tags_that_were_scored(shipped, monkeypatch):
    monkeypatch.setattr(tagger_module, "_BATCH", 20)
    rows = [[line.split() for line in part.splitlines()] for part in shipped[3].strip().split("\n\n")]
    tagger, words = Tagger.load(shipped[0] / "ner.safetensors"), [[row[0] for row in part] for part in rows]
    expected = [[row[2] for row in part] for part in rows]
    assert tagger.tag(words) == expected == tagger.tag(map(" ".join, words))
    assert tagger.tag([[], ""]) == [[], []]
    assert list(tagger.stream("sea1 sky1")) == [["B-SEA", "O"]]
    endless = tagger.stream(iter(lambda: "sea1 sky1", None))
    assert next(endless) == ["B-SEA", "O"]


@pytest.mark.slow
def test_a_tagger_is_saved_in_the_precision_of_exports_and_scored_in_it(shipped, topics_file, tmp_path):
    given = [f"corpus.path={topics_file}", "embedding=svd", "dim=8", *shipped[1], "export_precision=int8"]
    said = call(tmp_path, "tag", *given, "tagger.save=small.safetensors").stderr
    small, whole = tmp_path / "small.safetensors", shipped[0] / "ner.safetensors"
    assert small.stat().st_size < 0.3 * whole.stat().st_size
    score = float(re.search(r"in int8, with f1 ([\d.]+) on test data", said)[1])
    assert score == pytest.approx(shipped[2]["score"], abs=2)
    tagger = Tagger.load(small)
    small.write_bytes(b"")
    assert tagger.tag("sea1 sky1") == ["B-SEA", "O"]


def test_tagging_a_file_needs_nothing_but_the_tagger_and_can_give_offsets(shipped, tmp_path):
    put(tmp_path / "new.txt", "Café  “sea1”, sky2. Farm1 sea3!\n\nsky1, farm2.\n")
    given = [f"tagger.load={shipped[0]}/ner.safetensors", "text.path=new.txt", "text.format=prose"]
    assert call(tmp_path, "tag", *given).stdout.count("\n\n") == 3
    call(tmp_path, "tag", *given, "export=tags.jsonl")
    first, second = map(json.loads, (tmp_path / "tags.jsonl").read_text().splitlines())
    seas = [span for span in first["spans"] if "sea" in span["text"]]
    assert all(0.5 < span.pop("confidence") < 1 for span in seas)
    assert seas == [
        {"start": 7, "end": 11, "label": "SEA", "text": "sea1"},
        {"start": 26, "end": 30, "label": "SEA", "text": "sea3"},
    ]
    assert [second["text"][t["start"] : t["end"]] for t in second["tokens"]] == ["sky1", ",", "farm2", "."]
    assert not (tmp_path / "outputs/store").exists()
    assert (
        "write over or into the input"
        in call(tmp_path, "tag", *given, f"export={shipped[0]}/ner.safetensors", status=1).stderr
    )


PIECES = [
    "do",
    "n\u2019t",
    "e\u0301",
    "“",
    "a",
    "\u00ad",
    " ",
    "  ",
    "\n",
    "\r\n",
    ".",
    "中",
    "U.S.",
    "\u200b",
    "\ufeff",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_an_offset_cuts_its_token_out_of_the_text_as_it_was_given(text):
    words = [word for sentence in Text.of(text).sentences for word in sentence]
    places = offsets(text, words)
    assert ["".join(w for s in Text.of(text[a:b]).sentences for w in s) for a, b in places] == words
    assert sorted(ends := [end for place in places for end in place]) == ends


def test_a_file_that_is_no_whole_tagger_says_so(shipped, tmp_path):
    content = (shipped[0] / "ner.safetensors").read_bytes()
    for changed, message in [
        (content[:-9], "not a whole"),
        ((shipped[0] / "svd.safetensors").read_bytes(), "holds vectors, and no tagger"),
        (content.replace(rb"{\"format\": 1", rb"{\"format\": 3"), "newer embedlab"),
        (content.replace(b"tagger.left.", b"tagger.lift."), "is damaged"),
    ]:
        (tmp_path / "file").write_bytes(changed)
        with pytest.raises(EmbedlabError, match=message):
            Tagger.load(tmp_path / "file")


def test_the_card_has_the_corpus_the_score_and_a_command_that_gives_the_vectors(
    shipped, topics_file, tmp_path
):
    card = (loaded := Embedding.load(shipped[0] / "svd.safetensors")).provenance["card"]
    assert f"20,000 tokens, SHA-256 {hashlib.sha256(topics_file.read_bytes()).hexdigest()}" in card
    assert f"f1 {shipped[2]['score']:.1f}" in card and "smoothing=0.75" in card
    for name in topics_file, shipped[0] / "tags.txt":
        shutil.copy(name, tmp_path)
    call(tmp_path, *shlex.split(re.search(r"(?m)^    embedlab (.*)", card)[1]))
    np.testing.assert_array_equal(Embedding.load(tmp_path / "svd.safetensors").vectors, loaded.vectors)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "lost", "is_level"),
    [
        ("export=a.safetensors export_precision=int8", "the precision of float32", True),
        ("export=a export_format=model2vec", "the exact vectors for unseen words", True),
        ("export=a export_format=spacy", "vectors for unseen words", False),
        ("export=a.bin export_format=fasttext", "the exact vectors for unseen words", True),
    ],
)
def test_with_a_task_the_file_is_scored_beside_the_original(tmp_path, topics_file, how, lost, is_level):
    """Its texts are all unseen words but for one that says nothing."""
    rows = (f"sky0 {words[n % 10]}x{n},{words[0]}\n" for n in range(30) for words in TOPICS)
    task = ["task=classify", f"task.train={put(tmp_path / 'a.csv', 'text,label' + chr(10) + ''.join(rows))}"]
    done = call(
        tmp_path,
        "export",
        f"corpus.path={topics_file}",
        "embedding=svd",
        "dim=8",
        *task,
        *QUIET,
        *how.split(),
    )
    original, exported = map(
        float, re.findall(r"(?:original|exported): accuracy ([\d.]+) on .*, [\d.]+ [kM]B", done.stdout)
    )
    assert lost in done.stderr and (original, exported) == (100, 100 if is_level else 25)


def test_a_copy_of_an_export_keeps_its_card_and_the_settings_that_score_it(shipped, tmp_path):
    original = Embedding.load(path := shipped[0] / "svd.safetensors")
    original.save(tmp_path / "copy.safetensors")
    assert Embedding.load(tmp_path / "copy.safetensors").provenance["card"] == original.provenance["card"]
    call(tmp_path, "export", "embedding=file", f"embedding.path={path}", "export=again.safetensors", *QUIET)
    assert "20,000 tokens, SHA-256" in Embedding.load(tmp_path / "again.safetensors").provenance["card"]
    assert [ModelFile(file).records["scoring"] for file in tmp_path.glob("*.safetensors")] == [
        {"effort": "standard"}
    ] * 2
    files = [
        "export=a.safetensors",
        "tagger.save=./a.safetensors",
        "embedding=file",
        f"embedding.path={path}",
    ]
    assert "give each its own file" in call(tmp_path, "evaluate", *files, *shipped[1], status=1).stderr


def test_an_export_without_a_task_has_the_pooling_that_was_last_scored(tmp_path, topics_file, tickets):
    given = [f"corpus.path={topics_file}", "embedding=svd", "dim=8", *QUIET]
    call(tmp_path, "evaluate", *given, "task=classify", f"task.train={tickets}", "pooling=sif")
    for more, weighting in ([], "sif"), (["pooling=mean"], "mean"):
        call(tmp_path, "export", *given, "export=a.safetensors", *more)
        loaded = Embedding.load(tmp_path / "a.safetensors")
        assert loaded.pooling.weighting == weighting and f"pooling={weighting}" in loaded.provenance["card"]
        assert "`classify`" not in loaded.provenance["card"]


def test_neighbours_side_by_side_with_an_unseen_word_marked(shipped, tmp_path):
    Embedding(["sea1", "\x1b[red]", "far"], [[1, 0], [1, 1], [-1, 0]]).save(tmp_path / "b.vec")
    files = f"embedding.path={shipped[0]}/svd.safetensors,b.vec"
    out = call(
        tmp_path, "neighbours", "words=[Sea1,seaside]", "embedding=file", files, "count=2", COLUMNS="300"
    ).stdout
    known, unseen = out.split("seaside")
    assert len(re.findall(r"\d sea[^1]", known)) == 2 and r"0.71 \x1b[red]" in known and "*" not in known
    assert "svd.safetensors *" in unseen and "made from its spelling" in unseen
    assert not list(tmp_path.glob("outputs/2*"))
    assert "Give the words" in call(tmp_path, "neighbours", status=1).stderr


def test_a_comparison_has_the_baselines_the_tests_and_the_verdict(elsewhere, topics_file, tickets):
    bench = Workbench(topics_file, dim=8, threads=1)
    good = bench.train("svd")
    bad = Embedding(good.words, np.random.default_rng(0).normal(size=(40, 2)))
    found = bench.compare({"good": good, "<b>bad</b>": bad}, "classify", train=tickets)
    records = {record["name"]: record for record in found.records()}
    assert records.keys() == {"random", "good", "<b>bad</b>", "tfidf"} and found.best.vectors is good.vectors
    assert records["good"]["score"] == bench.evaluate(good, "classify", train=tickets).score
    (pair,) = (p for p in found.pairs() if (p["first"], p["second"]) == ("good", "<b>bad</b>"))
    assert pair["p_holm"] < 0.05 and "dev data chose good" in found.verdict
    assert (
        "&lt;b&gt;bad" in found._repr_html_() and "<table" in found._repr_html_() and "Verdict" in repr(found)
    )
    twice = bench.compare([good, bench.train("svd", power=1)], "classify", train=tickets)
    assert {"svd 1", "svd 2"} < {record["name"] for record in twice.records()}
