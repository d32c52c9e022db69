import copy

import hydra
import numpy as np
import pytest
from hydra.core.config_store import ConfigStore

from embedlab import Embedding, EmbedlabError, Workbench
from tests.conftest import TOPICS, call
from tests.recipes import with_sample_corpus

RANDOM = Embedding([f"w{number}" for number in range(50)], np.random.default_rng(0).normal(size=(50, 6)))


@pytest.fixture
def bench(topics_file, tmp_path):
    return Workbench(topics_file, dim=8, threads=1, store=tmp_path / "l'été, ${x} (1)")


@pytest.mark.slow
def test_the_api_and_the_commands_share_their_work(bench, topics_file, tmp_path):
    cbow = bench.train("cbow", subsample=0)
    assert {word for word, _ in cbow.nearest("SEA0", 9)} == set(TOPICS[0][1:])
    next(tmp_path.iterdir()).rename(tmp_path / "store")
    settings = [f"corpus.path={topics_file}", "dim=8", "store=store", "logger=none"]
    done = call(tmp_path, "export", "embedding=cbow", "models.cbow.subsample=0", *settings, "export=a.bin")
    assert done.stderr.startswith("From the store: cbow")
    np.testing.assert_array_equal(bench.load(tmp_path / "a.bin").vectors, cbow.vectors)


def test_nearest_equals_gensims():
    keyed = RANDOM.to_gensim()
    for query in "w3", RANDOM["w1"] - RANDOM["w2"]:
        ours, theirs = RANDOM.nearest(query, 7), keyed.most_similar(query, topn=7)
        assert ours == [(word, pytest.approx(cosine, abs=1e-6)) for word, cosine in theirs]
    back = Embedding.from_gensim(keyed)
    assert back.words == RANDOM.words and (back.vectors == RANDOM.vectors).all()


def test_fine_tuned_weights_come_back_and_edits_are_seen():
    tuned = Embedding(list(RANDOM), RANDOM.to_torch(freeze=False).weight)
    before = tuned.nearest("w0", 3)
    tuned.vectors[:] *= 4
    assert tuned.nearest("w0", 3) == before and tuned.rows("w1").tolist() == [1]


def test_vectors_in_memory_are_known_by_their_content(bench, source):
    pairs = source("a b 1\na c 2\nb c 3\n").path
    embedding = Embedding(list("abc"), [[1, 0], [0, 1], [1, 2]])
    assert bench.evaluate(embedding, "similarity", path=pairs).score == pytest.approx(100)
    embedding.vectors[2] = -2, -1
    assert bench.evaluate(embedding, "similarity", path=pairs).score == pytest.approx(-50)


@pytest.mark.slow
def test_outside_vectors_in_a_combination_do_not_get_the_samples_labels_unasked(tmp_path):
    bench = Workbench(store=with_sample_corpus(tmp_path))
    mixed = bench.combine(
        [bench.train("random"), Embedding(["the", "cafe\u0301"], np.eye(2))], vocabulary="union"
    )
    assert "café" in mixed
    with pytest.raises(EmbedlabError, match="needs labels"):
        bench.evaluate(mixed, "ner")


def test_a_combination_can_be_combined_again(bench):
    twice = bench.combine([bench.combine([RANDOM, RANDOM], "pca", dim=3), RANDOM])
    np.testing.assert_array_equal(twice.vectors[:, 3:], RANDOM.vectors)


def test_it_works_inside_another_hydra_application(tmp_path):
    (tmp_path / "theirs.yaml").write_text("a: 1")
    (tmp_path / "ours").mkdir()
    with hydra.initialize_config_dir(str(tmp_path), "their_job", version_base="1.2"):
        Workbench(config_dir=tmp_path / "ours")
        theirs = hydra.compose("theirs", return_hydra_config=True)
    assert (theirs.a, theirs.hydra.job.name, theirs.hydra.runtime.version_base) == (1, "their_job", "1.2")
    assert not [source for source in theirs.hydra.runtime.config_sources if source.path.endswith("ours")]


def test_it_leaves_hydras_config_store_as_it_was(bench):
    repo = ConfigStore.instance().repo
    before = copy.deepcopy(repo)
    bench.train("random")
    assert ConfigStore.instance().repo == before and "embedding" not in repo


@pytest.mark.parametrize("value", ["null", "1e3", "a,b", "${dim}", "[x]", "l'a\\", "\\${a}"])
@pytest.mark.slow
def test_a_value_stays_what_it_is(tmp_path, monkeypatch, value):
    monkeypatch.chdir(tmp_path)
    RANDOM.save(tmp_path / "a.vec")
    (tmp_path / "a.vec").rename(value)
    assert Workbench(dim=np.int64(3)).load(value).words == RANDOM.words


def test_lists_of_tokens_are_a_corpus(tmp_path):
    sentences = [["The", "cat", "sat"], ["the", "New York", "cat", "."]] * 20
    (tmp_path / "a.txt").write_text("".join(" ".join(s).replace("w Y", "w_Y") + "\n" for s in sentences))
    first, again, file = (
        Workbench(corpus, store=tmp_path, dim=2, min_count=1, threads=1).train("glove")
        for corpus in (sentences, (iter(s) for s in sentences), tmp_path / "a.txt")
    )
    assert set(first) == {"the", "cat", "sat", "new york", "."}
    np.testing.assert_array_equal(first.vectors, file.vectors)
    assert again.provenance == first.provenance


def test_a_callback_is_given_as_an_object(topics_file, tmp_path):
    from pytorch_lightning.callbacks import EarlyStopping

    stopping = EarlyStopping("loss", min_delta=1e9, patience=1)
    plain, stopped = (
        Workbench(topics_file, store=tmp_path, dim=2, threads=1, **flags).train("glove")
        for flags in ({}, {"trainer": {"callbacks": [stopping]}})
    )
    assert stopped.provenance["loss"] > plain.provenance["loss"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bench: Workbench(windw=3), "did you mean window"),
        (lambda bench: bench.train("golve"), "did you mean glove"),
        (lambda bench: bench.train("glove", epochs=0), "models.glove.epochs must be"),
        (
            lambda bench: bench.train("glove", dim=5),
            "dim is shared by all that is compared: give it to Workbench",
        ),
        (lambda bench: bench.combine([RANDOM], "pac"), "There is no combination=pac"),
        (lambda bench: bench.combine([RANDOM.to_gensim()]), "not a gensim.models.keyedvectors.KeyedVectors"),
        (lambda bench: bench.evaluate(Embedding(["a"], [[np.nan]])), "no NaN"),
        (lambda bench: Workbench(store=bench._workspace.store.root).evaluate(RANDOM, "pos"), "needs labels"),
        (lambda bench: bench.evaluate(Embedding([1], [[1]])), "must be a string"),
        (lambda bench: Embedding(["a"], [[np.inf]]).save("unwritten.vec"), "NaN or infinity"),
        (lambda bench: Workbench(export="a.vec"), "commands alone"),
        (lambda bench: Workbench(["a.txt", "b.txt"]), "Sentence 1 of the corpus is not a list of words"),
        (lambda bench: bench.evaluate(RANDOM, "ner", tagger={"epochs": 1}), "give it to Workbench"),
        (lambda bench: bench.combine([RANDOM], dim=2), "only combination=auto,autoencoder,.* take it"),
        (lambda bench: Embedding.from_gensim("a.kv"), "not a str"),
        (lambda bench: RANDOM.nearest(["w1", "w2"]), "one word, or one vector"),
        (lambda bench: RANDOM.nearest("x"), "'x' is not among the embedding's 50 words"),
        (lambda bench: RANDOM.nearest([1, 2]), "needs 6 values"),
    ],
)
@pytest.mark.slow
def test_a_mistake_raises_our_error(bench, call, message):
    with pytest.raises(EmbedlabError, match=message):
        call(bench)
