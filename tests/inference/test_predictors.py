"""A saved classifier or index gives the very predictions of its job, and a clear error for a wrong file."""

import csv
import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import pytrec_eval
from sklearn.metrics import accuracy_score

from embedlab import Classifier, Embedding, EmbedlabError, Index, Tagger, Workbench
from embedlab.datasets.texts import Query, Texts
from embedlab.export.card import History
from embedlab.export.model_file import write_predictor
from embedlab.formats.texts.labelled import Labelled
from embedlab.inference.steps import softmax
from embedlab.models.ngram_fitting import fitted_ngrams
from embedlab.system.runtime import Runtime
from embedlab.tasks import shipping
from embedlab.tasks.text.calibration import calibration_error, fitted_factor
from embedlab.tasks.text.classify import Classify
from embedlab.tasks.text.retrieval import Retrieval
from tests.conftest import TOPICS, documents, put

WORDS = np.ravel(TOPICS).tolist()
TABLE = np.random.default_rng(0).normal(size=(4, 6)).repeat(10, axis=0)
TABLE = (TABLE + np.random.default_rng(1).normal(size=TABLE.shape)).astype(np.float32)
VECTORS = Embedding(WORDS, TABLE, unseen=fitted_ngrams(WORDS, TABLE))
ROWS = {"baseline": (None, False), "vectors": (VECTORS, False), "both": (VECTORS, True)}
PRECISIONS = [None, "int8", "float16", "float32"]


def texts(count, seed, length=3):
    """Each has a word of its topic, and others at random, of which one is misspelt."""
    random = np.random.default_rng(seed)
    for topic in random.integers(4, size=count).tolist():
        words = [random.choice(TOPICS[topic]), *random.choice(WORDS, length - 1)]
        yield Labelled(" ".join(words) + "x", "=sum" if topic == 3 else f"class {topic}")


def saved(task, subject, folder):
    """The task's score, and its predictor's file, by way of what the store keeps."""
    score = task.evaluate(subject, Runtime(1))
    for name, content in score.kept.items():
        (folder / name).write_bytes(content)
    predictor = task.predictor(subject, score.details, folder)
    write_predictor(predictor, folder / "saved", History(), score.details["file_precision"])
    return score, folder / "saved"


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("row", ROWS)
def test_a_saved_classifier_gives_the_predictions_and_the_accuracy_of_its_job(tmp_path, row, precision):
    embedding, lexical = ROWS[row]
    items = Texts(*(list(texts(size, size)) for size in (120, 60, 200)), dev_is_of_train=True)
    score, path = saved(Classify(items, None, lexical, precision), embedding or "tfidf", tmp_path)
    classifier = Classifier.load(path)
    predicted = classifier.predict(row.text for row in items.test)
    listed = list(csv.DictReader(io.StringIO(score.files["predictions.csv"])))
    assert [line["predicted"] for line in listed] == [label.replace("=", "'=") for label in predicted]
    gold, found = ([line[name] for line in listed] for name in ("gold", "predicted"))
    assert score.score == pytest.approx(100 * accuracy_score(gold, found)) and 35 < score.score < 100
    probabilities = classifier.predict_proba(row.text for row in items.test)
    assert [classifier.labels[at] for at in probabilities.argmax(axis=1)] == predicted
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert precision in (None, score.details["file_precision"])


def collection():
    found = [row.text for row in texts(150, 0, length=6)]
    queries = [
        Query(text[6:30] + "x", [(at, 2), (at + 1, 1)], f"q {at}") for at, text in enumerate(found[:60])
    ]
    return Texts([], queries[:20], [*queries[20:], Query("?", [(0, 1)], "none")], documents(found * 2))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("row", [*ROWS, "tfidf"])
def test_a_saved_index_gives_the_run_of_its_job_and_trec_eval_its_score(tmp_path, row, precision):
    embedding, lexical = ROWS.get(row, (row, False))
    items = collection()
    task = Retrieval(items, "english", lexical=lexical, file_precision=precision)
    score, path = saved(task, embedding or "bm25", tmp_path)
    run = pytrec_eval.parse_run(score.files["run.trec"].splitlines())
    index = Index.load(path)
    for query in items.test[:-1]:
        assert [hit.id for hit in index.search(query.text, 100)] == list(run[query.id.replace(" ", "%20")])
    grades = {q.id.replace(" ", "%20"): {f"d{at}": grade for at, grade in q.grades} for q in items.test}
    each = pytrec_eval.RelevanceEvaluator(grades, {"ndcg_cut_10"}).evaluate(run)
    assert score.score == pytest.approx(100 * np.mean([own["ndcg_cut_10"] for own in each.values()]))
    assert 10 < score.score < 100


@pytest.mark.parametrize(("lost", "chosen"), [([0.1], "int8"), ([1, 0], "float16"), ([1, 1], "float32")])
def test_the_precision_is_the_smallest_that_shows_no_loss(lost, chosen):
    losses = iter(lost)
    index = Retrieval(collection()).predictor(VECTORS, {}, None)
    assert shipping.smallest_precision(index, lambda _: 80 - next(losses), 80) == chosen


def test_the_factor_that_made_the_labels_is_found_and_calibrates():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 5))
    gold = (3 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert fitted_factor(scores, gold) == pytest.approx(3, rel=0.03)
    is_right = scores.argmax(axis=1) == gold
    assert calibration_error(softmax(3 * scores).max(axis=1), is_right) < 0.02
    assert calibration_error(np.array([0.9, 0.9, 0.2, 1.0]), np.array([1, 0, 1, 1], bool)) == pytest.approx(
        0.4
    )
    assert softmax(fitted_factor(np.eye(2), np.arange(2)) * np.eye(2)).max() == pytest.approx(0.875, abs=1e-3)


def test_a_small_class_gets_weight_where_dev_data_shows_that_it_helps():
    def part(seed):
        random = np.random.default_rng(seed)
        rare = [Labelled(f"w{n}", "rare") for n in random.choice(2, 40, p=[0.05, 0.95])]
        return rare + [Labelled(f"w{n}", "usual") for n in random.choice(2, 960, p=[0.945, 0.055])]

    details = Classify(Texts(part(0), part(1), part(2))).evaluate("tfidf", Runtime(1)).details
    assert details["is_unbalanced"] and details["class_weights"] > 0 and details["labels"]["rare"]["f1"] > 50


@pytest.fixture(scope="module")
def files(tmp_path_factory, tickets):
    folder = tmp_path_factory.mktemp("predictors")
    bench = Workbench(store=folder / "store", lexical=True, threads=1)
    given = bench.classifier(VECTORS, train=tickets, save=folder / "classifier")
    bench.classifier(train=tickets, save=folder / "tfidf")
    bench.index(VECTORS, documents=put(folder / "a.txt", "sea0 sea1\n\nsky0 sky1\n"), save=folder / "index")
    VECTORS.save(folder / "vectors.safetensors")
    shutil.rmtree(folder / "store")
    assert (given.predict_proba(WORDS) == Classifier.load(folder / "classifier").predict_proba(WORDS)).all()
    return folder


def test_texts_with_nothing_known_in_them(files):
    classifier, index = Classifier.load(files / "tfidf"), Index.load(files / "index")
    empty, unknown = classifier.predict_proba(["", "ψψψ"])
    assert empty == pytest.approx(unknown) and empty.max() < 0.6
    assert classifier.predict([]) == [] and classifier.predict_proba([]).shape == (0, 4)
    assert classifier.predict("sky3 sky4") == "sky" and index.search("") == index.search(" \n") == []
    assert [hit.id for hit in index.search("sky1", 5)] == ["3", "1"]


def test_threads_get_the_answers_that_one_does(files):
    many = [row.text for row in texts(200, 5)]

    def answers(mapped):
        classifier, index = Classifier.load(files / "classifier"), Index.load(files / "index")
        return list(mapped(lambda text: (classifier.predict_proba(text).tolist(), index.search(text)), many))

    with ThreadPoolExecutor(8) as pool:
        assert answers(pool.map) == answers(map)


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        (Classifier, "index", "holds a search index, and no classifier: classifier.save=FILE"),
        (Index, "tfidf", "holds a classifier, and no index"),
        (Tagger, "classifier", "holds a classifier, and no tagger"),
        (Index, "vectors.safetensors", "holds vectors, and no index"),
        (Embedding, "tfidf", "holds a classifier that has no word vectors"),
        (Classifier, "a.txt", "is not a whole"),
    ],
)
def test_a_file_of_another_kind_is_named(files, tmp_path, kind, name, message):
    path = shutil.copy(files / name, tmp_path / "other.safetensors")
    with pytest.raises(EmbedlabError, match=message):
        kind.load(path)


@pytest.mark.parametrize("kind", [Classifier, Index])
def test_a_file_that_is_cut_short_or_damaged_is_refused(files, tmp_path, kind):
    whole = (files / kind.kind).read_bytes()
    renamed = whole.replace(b"classifier.idf", b"classifier.xyz").replace(b"index.ids", b"index.xyz")
    for content in b"", whole[:100], whole[:-1], renamed:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(EmbedlabError, match=r"not a whole|is damaged"):
            kind.load(tmp_path / "bad")


def test_what_is_no_text_or_count_is_refused(files):
    index = Index.load(files / "index")
    for call in lambda: index.search(["a"]), lambda: index.search("a", 0):
        with pytest.raises(EmbedlabError):
            call()
    with pytest.raises(EmbedlabError, match="Text 2 is no string"):
        Classifier.load(files / "tfidf").predict(["a", None])
