"""What the corpus is made of, and that no model is trained on the texts that choose or test it."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, EmbedlabError, Tagger, Workbench
from embedlab.config.compose import Composer
from embedlab.config.options import Options
from embedlab.config.overrides import Override, prepare, values_by_key
from embedlab.config.sweeps import SweepSettings
from embedlab.corpus import held_out
from embedlab.corpus.reduced import write_reduced
from embedlab.corpus.tokens import END, Corpus
from embedlab.formats.tokeniser import tokenise
from embedlab.inference.tokeniser import sentences_of
from tests.conftest import TOPICS, build_corpus, call, put, recommended, results
from tests.datasets.test_repeats import WORDS, sentences, table
from tests.recipes import job_of

QUIET = ["dim=4", "threads=1", "logger=none"]


def lines_of(corpus):
    tokens = np.concatenate(list(corpus.tokens.chunks())).tolist()
    return (
        " ".join("\n" if at == END else corpus.words[at] if at >= 0 else "?" for at in tokens)
        .strip()
        .split(" \n ")
    )


def corpus_of_job(*overrides):
    job = job_of(*overrides)
    return job, Corpus.open(job.corpus.entry(job.workspace).folder)


@pytest.fixture
def labelled(elsewhere):
    return table("a.csv", [(f"{text.capitalize()}.", text[0] in "bdg") for text in sentences(100)])


@pytest.mark.parametrize("path", ["a.csv", "[a.csv,more.txt]", "all.txt"])
def test_dev_and_test_texts_are_left_out_of_the_users_corpus(labelled, path, capsys):
    more = sentences(30, 7)
    put("more.txt", "\n".join(more))
    put("all.txt", "\n".join([*more, *(f"{text} , 4711" for text in sentences(100))]))
    job, corpus = corpus_of_job("task=classify", f"task.train={labelled}", f"corpus.path={path}")
    train = [row.text.lower()[:-1] for row in job.task().data.items.train]
    assert sorted(line.strip(" .,471") for line in lines_of(corpus)) == sorted(
        train + more * (path != "a.csv")
    )
    assert corpus.counts.sum() == corpus.size and list(corpus.counts) == sorted(corpus.counts, reverse=True)
    assert "holds 20 of the 20 test texts and 16 of the 16 dev texts" in capsys.readouterr().err


@pytest.mark.parametrize(
    "written",
    [
        lambda texts: "\n".join(f"Customer: {text} Thanks" for text in texts),
        lambda texts: "\n".join(f"{one} {other}" for one, other in zip(texts[::2], texts[1::2], strict=True)),
        lambda texts: "\n".join(text.lower().translate(dict.fromkeys(map(ord, ".'"))) for text in texts),
    ],
    ids=["after a speaker", "two to a line", "without punctuation"],
)
def test_they_are_found_however_the_corpus_has_them(corpus_of, written):
    texts = [
        f"{text.title()} didn't. {other.title()}."
        for text, other in zip(sentences(80), sentences(80, 1), strict=True)
    ]
    corpus = corpus_of(written(texts[:60]))
    assert held_out.Finder(corpus, texts[40:]).found().tolist() == [True] * 20 + [False] * 20


def test_the_report_says_so_and_the_command_exports_the_vectors_that_were_scored(labelled, tmp_path):
    settings = ["task=classify", "task.train=a.csv", "corpus.path=[a.csv]", "embedding=svd", *QUIET]
    done = call(tmp_path, "evaluate", "-m", *settings)
    assert "20 test texts and 16 of the 16 dev texts, which were left out" in " ".join(done.stdout.split())
    (result,) = results(tmp_path / "multirun").values()
    assert "From the store" in call(tmp_path, "export", *result["export"], "export=a.vec").stderr
    several = call(tmp_path, "study", "task=classify,ws353", *settings[1:3], status=1)
    assert "needs one corpus" in several.stderr


def test_a_corpus_without_them_is_used_as_it_is(labelled):
    put("more.txt", "\n".join(sentences(30, 7)))
    alone, with_task = (
        job_of("corpus.path=more.txt", *task) for task in ([], ["task=classify", "task.train=a.csv"])
    )
    assert alone.corpus.entry(alone.workspace).key == with_task.corpus.entry(alone.workspace).key


def test_vectors_that_saw_the_dev_texts_before_the_task_was_known_are_not_chosen_over_others(
    elsewhere, capsys
):
    """Each text has words of its own, so that only vectors which were trained on it can know its class."""
    shuffled = np.random.default_rng(0).permutation(WORDS)
    rows = [(f"{word}a {word}b {word}c {word}d", n % 2) for n, word in enumerate(shuffled)]
    put("my.txt", "".join(f"{text}\n" + f"{text} {['left', 'right'][label]}\n" * 3 for text, label in rows))
    bench = Workbench("my.txt", dim=2, threads=1, unknown="zero", min_count=1, whiten=0.15)
    vectors = bench.train("svd")
    found = bench.compare([vectors], "classify", train=table("a.csv", rows))
    assert found.results[0].details["in_corpus"] == {"dev": 19, "dev_texts": 19, "test": 24, "test_texts": 24}
    assert "Nothing is recommended, since svd comes first on dev texts that its corpus holds" in found.verdict
    assert "24 of the 24 test texts" in capsys.readouterr().err and "are too high" in " ".join(
        repr(found).split()
    )
    other = Embedding(vectors.words, np.random.default_rng(0).normal(size=(len(vectors), 2)))
    assert (
        bench.compare({"seen": vectors, "other": other}, "classify", train="a.csv").best.vectors
        is other.vectors
    )


@pytest.mark.parametrize("files", [["task.path=a.csv"], ["task.path=a.csv", "task.dev=b.csv"]])
def test_sts_trains_on_no_text_that_it_scores(elsewhere, files):
    texts = sentences(300)
    for path, seed in ("a.csv", 0), ("b.csv", 1):
        chosen = np.random.default_rng(seed).choice(texts, (90, 2))
        table(path, [(*pair, n % 5) for n, pair in enumerate(chosen)], ("s1", "s2", "score"))
    job, corpus = corpus_of_job("task=sts", *files)
    items = job.task().scored_data(True).items
    assert len(items.dev) > 5 and len(lines := lines_of(corpus)) > 5
    assert not {text for pair in items.dev + items.test for text in pair[:2]} & set(lines)
    assert job_of("task=sts", *files, "data=sample").task().scored_data(True).items.test == items.test
    with pytest.raises(EmbedlabError, match="no texts to train on besides those that it scores"):
        corpus_of_job("task=sts", *files, "hold_out=false")


@given(
    st.lists(st.sampled_from(["a", "B", "b.", "Mr.", "好。", "(", '?"', " ", " ", "\n", "\u200b"])).map(
        "".join
    )
)
def test_one_texts_sentences_are_those_of_a_corpus(text):
    tokens = " ".join(words[at] or "\n" for words, order in tokenise([text]) for at in order)
    assert sentences_of(text) == [line.split() for line in tokens.split("\n") if line.strip()]


def test_a_parse_loses_the_same_sentences_as_its_words(topics_file, topics, tmp_path, monkeypatch):
    monkeypatch.setattr(held_out, "_SPAN", 1000)
    finder = held_out.Finder(topics, [*lines_of(topics)[5:2000:100], "sea1 farm1 sky1"])
    assert finder.found().tolist() == [True] * 20 + [False]
    write_reduced(topics, tmp_path, finder.others, name="it", min_count=1, hides_private=False)
    blocks, stays = (
        topics_file.read_text().strip().split("\n\n"),
        np.concatenate([own for _, own in finder.others()]),
    )
    kept = [block for block, own in zip(blocks, stays[::9], strict=True) if own]
    assert not stays[::9][5:2000:100].any() and len(kept) > 0.95 * len(blocks)
    expected = build_corpus(put(tmp_path / "rest.conllu", "\n\n".join(kept) + "\n"), tmp_path / "rest")
    found = Corpus.open(tmp_path)
    assert (found.words, found.size, lines_of(found)) == (expected.words, expected.size, lines_of(expected))
    np.testing.assert_array_equal(next(found.arcs.heads.chunks()), next(expected.arcs.heads.chunks()))


def test_several_paths_are_each_read_in_their_own_format(elsewhere, topics_file):
    put("my tickets.csv", 'id,text,label\n1,"Hello, there.",greeting\n')
    put("notes/a.jsonl", '{"text": "Good bye"}\n')
    _, corpus = corpus_of_job(f"corpus.path=[my tickets.csv,notes,{topics_file}]")
    assert set(corpus.words) == {"hello", ",", "there", ".", "good", "bye", *np.ravel(TOPICS)}
    assert Workbench(["my tickets.csv", Path("notes")], dim=2).train("random").words == [
        *",.",
        "bye",
        "good",
        "hello",
        "there",
    ]
    assert values_by_key([Override("corpus.path", "[a b,c],d,[e]").prepared(sweep=True)]) == {
        "corpus.path": ["['a b','c']", "'d'", "['e']"]
    }
    for more, message in [
        (["corpus.path=[notes,gone.txt]"], "gone.txt does not exist"),
        (["corpus.path=[my tickets.csv,notes]", "export=notes/a.vec"], "would write over or into the input"),
    ]:
        assert message in call(elsewhere, "train", *more, status=1).stderr


@pytest.mark.slow
def test_without_a_corpus_the_training_sentences_are_one(tmp_path, topic_tags):
    test = put(tmp_path / "test", Path(topic_tags[2]).read_text() + "\nonlyhere O\n")
    files = [f"task.train={topic_tags[0]}", f"task.dev={topic_tags[1]}", f"task.test={test}"]
    Embedding(["sea1", "x"], np.eye(2)).save(tmp_path / "a.vec")
    rows = ["embedding=svd,file", "embedding.path=a.vec", "tagger.save=${embedding.name}.safetensors"]
    done = call(
        tmp_path, "evaluate", "-m", "task=ner", *files, *rows, *QUIET, "tagger.model=window", "floor=false"
    )
    assert sorted(Tagger.load(tmp_path / "svd.safetensors").embedding.words) == sorted(np.ravel(TOPICS))
    trained, file = results(tmp_path / "multirun").values()
    assert (
        trained["details"]["tagger"] == file["details"]["tagger"]
        and trained["settings"]["effort"] == "standard"
    )
    assert "To export" not in done.stdout
    command = recommended(call(tmp_path, "report").stdout)
    assert command[1:-1] == trained["export"] and "From the store" in call(tmp_path, *command).stderr


@pytest.mark.parametrize(
    ("more", "title", "effort"),
    [
        ([], "texts of tags.txt", "standard"),
        (["embedding=all"], "texts of tags.txt", "standard"),
        (["embedding=custom", "embedding.sources=[glove,a.vec]"], "texts of tags.txt", "standard"),
        (["data=sample"], "sample", "classic"),
        (["embedding=file", "embedding.path=a.vec"], "sample", "classic"),
    ],
)
def test_only_an_embedding_that_is_trained_takes_the_tags_for_its_corpus(more, title, effort):
    job = job_of("task=ner", "task.train=tags.txt", *more)
    assert (job.corpus.title, job.settings.effort) == (title, effort)


@pytest.mark.parametrize(
    ("rows", "added"),
    [
        ("embedding=svd,glove-twitter-25", ["effort=standard"]),
        ("embedding=custom embedding.sources=[svd],[a.vec]", ["effort=standard"]),
        ("embedding=svd,glove", []),
        ("embedding=svd,glove-twitter-25 data=sample", []),
        ("embedding=svd,glove-twitter-25 effort=classic", []),
    ],
)
def test_files_get_the_effort_of_the_rows_that_train_on_the_tags(rows, added):
    given = prepare(map(Override.parse, f"task=ner task.train=tags.txt {rows}".split()), sweep=True)
    completed = SweepSettings(Composer("evaluate", Options()), given).completed()
    assert list(map(str, completed[len(given) :])) == added
