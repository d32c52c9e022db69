"""What the presets and overrides mean, without training."""

import pytest

from embedlab import EmbedlabError
from embedlab.cli import export_commands
from embedlab.config.command import Command
from embedlab.config.overrides import Override, prepare
from embedlab.search.tuning import Tuned
from tests.recipes import compose, job_of


def recipes(*overrides):
    job = job_of(*overrides)
    return job.embedding().source, job.task()


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ([], (50, 3, 20)),
        (["data=open"], (200, 10, 5)),
        (["data=paper"], (200, 100, 5)),
        (["corpus.path=my.txt"], (200, 10, 5)),
        (["corpus.path=my.txt", "data=sample"], (200, 10, 5)),
        (["corpus.path=my.txt", "dim=30", "model.epochs=2"], (30, 10, 2)),
    ],
)
@pytest.mark.slow
def test_settings_are_sized_to_the_corpus(overrides, expected):
    config = compose("train", [*overrides, "effort=classic"])
    assert (config["dim"], config["min_count"], config["model"]["epochs"]) == expected


def test_every_embedding_gets_the_same_tagger_for_the_same_labels():
    choices = [
        ["embedding=glove"],
        ["embedding=glove-twitter-25"],
        ["embedding=custom", "embedding.sources=[a.vec]"],
    ]
    for labels, epochs in (["task.train=a", "effort=classic"], 4), (["data=sample"], 3):
        assert {recipes(*own, "task=ner", *labels)[1].spec.settings["epochs"] for own in choices} == {epochs}


def test_the_samples_sizes_are_only_for_what_is_trained_on_it():
    dims = [
        compose("evaluate", ["embedding=custom", f"embedding.sources={s}"])["dim"]
        for s in ("[a.vec]", "[cbow,a.vec]")
    ]
    assert dims == [200, 50]


def test_the_paper_preset_has_the_papers_cslm():
    model = compose("train", ["data=paper", "model=cslm"])["model"]
    assert (model["hidden"], model["shortlist"], model["softmax"]) == (1024, 16_384, "full")


@pytest.mark.parametrize(
    ("overrides", "tuned"),
    [(["data=paper"], True), (["data=open"], False), (["tagger.tune=true", "combination.tune=true"], True)],
)
def test_tuning_is_one_switch_each_and_on_for_the_paper(overrides, tuned):
    embedding, task = recipes("embedding=best", "combination=autoencoder", "task=pos", *overrides)
    assert set(task.grid) == ({"lr", "batch_size"} if tuned else set())
    assert isinstance(embedding, Tuned) == tuned
    assert not tuned or [evaluator.name for evaluator in embedding.evaluators] == ["ner"]


def test_a_combination_is_tuned_on_the_task_that_its_settings_name():
    embedding, _ = recipes(
        "embedding=best", "combination=autoencoder", "data=paper", "combination.tune_on=pos"
    )
    assert [evaluator.title for evaluator in embedding.evaluators] == ["pos:wsj"]


def test_the_command_for_a_source_leaves_out_what_does_not_shape_its_vectors():
    typed = "embedding=custom embedding.sources=[glove,é.vec] embedding.encoding=cp1252 combination=pca"
    typed += " task=analogy analogy.candidates=9 tagger.epochs=1 corpus.path=l'a.txt export=a.vec"
    job = job_of(*typed.split())
    ran = Command("evaluate", tuple(prepare(map(Override.parse, typed.split()))))
    file = job.recipe("file", job.embedding().source.members[1])
    assert export_commands.for_other_row(job, ran, file, with_task=False).words() == [
        *("embedlab", "export", "embedding=file", "embedding.path=é.vec", "embedding.encoding=cp1252"),
        "corpus.path='l\\'a.txt'",
    ]


@pytest.mark.parametrize(
    ("overrides", "sources"),
    [
        (["embedding=simple"], ["cbow", "skipgram", "glove"]),
        (["embedding=best"], ["deps", "skipgram", "glove"]),
        (["embedding=custom", "embedding.sources=[cslm,random]"], ["cslm", "random"]),
        (
            ["embedding=custom", "embedding.sources=[cbow, ~/é (1).bin,l'a=b.vec]"],
            ["cbow", "~/é (1).bin", "l'a=b.vec"],
        ),
        (["embedding=custom", "embedding.sources=[cbow,'a,b.vec']"], ["cbow", "a,b.vec"]),
        (["embedding=glove-twitter-25"], ["glove-twitter-25"]),
    ],
)
@pytest.mark.slow
def test_sets_of_sources(overrides, sources):
    assert [source.name for source in recipes(*overrides)[0].members] == sources


def test_train_and_evaluate_mean_the_same_model():
    job = job_of("model=glove", "model.epochs=7", command="train")
    assert recipes("embedding=glove", "models.glove.epochs=7")[0] == job.model().source


def test_an_own_corpus_gets_word_benchmarks_but_must_ask_for_labels():
    assert recipes("corpus.path=my.txt", "task=men")[1].origin.dataset == "men"
    assert recipes("corpus.path=my.txt", "task=pos", "data=sample")[1].origin.dataset == "sample"
    with pytest.raises(EmbedlabError, match="task=pos on your own corpus or vectors needs labels"):
        recipes("corpus.path=my.txt", "task=pos")


@pytest.mark.parametrize("path", ["données (1), l'été.txt", "~/a=b.txt", "2024", "a\\b*.txt"])
def test_any_path_reaches_the_config_unchanged(path):
    assert compose("train", [f"corpus.path={path}"])["corpus"]["path"] == path


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["dim=0", "combination=pca"], "^dim must be a whole number from 1"),
        (["dim=2.5"], "^dim must be a whole number"),
        (["models.cbow.lr=-1"], "^models.cbow.lr must be a number above 0"),
        (["task=pos", "tagger.epochs=0"], "^tagger.epochs must be"),
        (["corpus.encoding=base64"], "^corpus.encoding must be the name of a text encoding"),
        (["task=men"], "data=sample has no data for task=men: data=open or data=paper has it"),
        (["task=ner", "task.test=a"], "needs task.train too"),
        (["task=ner", "task.tag_column=2"], "task.tag_column is for your own files"),
        (["task=ner", "task.train=a", "task.tag_column=0"], "^task.tag_column must be a name, or a number"),
        (["task=ner", "task.train=a", "task.format=prose"], "^task.format must be auto or columns"),
        (["task=similarity"], "set task.dataset or task.path"),
        (["combination.vocabulary=onion"], "^combination.vocabulary must be .*did you mean union"),
        (["embedding=my.vec"], "write embedding=file embedding.path=my.vec"),
        (["--corpus.path", "x"], "take no dashes"),
        (["corpus.format=json"], "did you mean jsonl"),
        (["embedding=custom", "embedding.sources=[glove-wiki-50]"], "did you mean .*glove-wiki-gigaword-50"),
        (["embedding=custom", "embedding.sources=[golve]"], "did you mean glove"),
        (["embedding=custom"], "embedding.sources must be a list"),
        (["+models.glove.negatives=3"], "There is no setting models.glove.negatives"),
        (["corpus=my.txt"], r"as in corpus\.path=my\.txt"),
        (["corpus.path=a", "combination=autoencoder", "combination.tune=true"], "tune needs NER data"),
        (["embedding=best", "combination.weights=[1,2]"], "a number for each of deps, skipgram, glove"),
        (["embedding=best", "combination=blend", "combination.geometry=[1]"], "geometry needs a number for"),
        (["combination=auto", "combination.unit_length=true"], "auto chooses combination.unit_length itself"),
        (["combination=auto", "auto.tasks=[poss]"], "did you mean pos"),
        (["combination=auto", "combination.seconds=5"], "did you mean auto.seconds"),
        (["windw=3"], "There is no setting windw: did you mean window"),
        (["model=glove"], "Only `train` takes model"),
        (["combination.dim=3"], "A chosen combination has no setting combination.dim"),
    ],
)
@pytest.mark.slow
def test_a_bad_setting_is_named(overrides, message):
    with pytest.raises(EmbedlabError, match=message):
        job = job_of(*overrides)
        job.check(job.embedding().source, [job.task()])
