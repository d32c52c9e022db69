"""The search, on sources of which one knows the tags and another the ratings."""

import itertools
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, Workbench
from embedlab.component import ComponentSpec
from embedlab.datasets import catalogue
from embedlab.experiment.outside import FromFile
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.sources import CombinedSource
from embedlab.experiment.workspace import Workspace
from embedlab.formats.benchmarks import Pair
from embedlab.matrices import unit_rows
from embedlab.search.auto import Searched
from embedlab.search.evaluators import DevEvaluator
from embedlab.store.entries import Store
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin, TaskData
from embedlab.tasks.benchmark import WordBenchmark
from tests.conftest import TOPICS, call, results
from tests.recipes import job_of, ner, result_of

WORDS = np.ravel(TOPICS).tolist()
AUTO = {"dim": 7, "seconds": 1000, "trials": 5, "stand_in": True, "seed": 1}


def write_pairs(path, pairs):
    path.write_text("".join(f"{first} {second} {rating}\n" for first, second, rating in pairs))


@pytest.fixture
def pairs(tmp_path):
    random = np.random.default_rng(0)
    meaning = random.normal(size=(40, 4))
    Embedding(WORDS, meaning + 0.3 * random.normal(size=(40, 4))).save(tmp_path / "meaning.vec")
    Embedding(WORDS, np.eye(4)[np.arange(40) // 10] + 0.05 * random.normal(size=(40, 4))).save(
        tmp_path / "syntax.vec"
    )
    Embedding(WORDS, random.normal(size=(40, 4))).save(tmp_path / "noise.vec")
    cosines = unit_rows(meaning) @ unit_rows(meaning).T
    pairs = [Pair(WORDS[i], WORDS[j], cosines[i, j]) for i, j in itertools.combinations(range(40), 2)]
    write_pairs(tmp_path / "pairs.txt", pairs)
    return pairs


def the_rest(items):
    return WordBenchmark.test_view(TaskData(items), "it").items


def search(folder, store, tags, **settings):
    similarity = ComponentSpec("similarity", "embedlab.tasks.similarity.Similarity")
    tasks = (
        ner(tags, epochs=10),
        TaskRecipe(similarity, Origin("similarity", None, {"path": str(folder / "pairs.txt")})),
    )
    sources = [FromFile(str(folder / f"{name}.vec")) for name in ("noise", "syntax", "meaning")]
    auto = CombinedSource(ComponentSpec("auto", "embedlab.search.auto.Auto", AUTO | settings), sources)
    source, workspace = (
        Searched(auto, list(map(DevEvaluator, tasks))),
        Workspace(Store(folder / store), folder, Runtime(1)),
    )
    return source.entry(workspace), lambda: [result_of(workspace, source, task) for task in tasks]


@pytest.mark.slow
def test_test_labels_and_the_held_back_ratings_cannot_change_the_pick(tmp_path, pairs, topic_tags):
    first, score = search(tmp_path, "first", topic_tags)
    tagging, similarity = score()
    assert tagging.score > 95 and similarity.score > 75  # each source is near chance on the other's task
    assert similarity.details["pairs"] == len(the_rest(pairs)) and similarity.settings["hold_out"]

    def reversing(part):
        write_pairs(
            tmp_path / "pairs.txt",
            [own._replace(rating=-own.rating) if own in part else own for own in pairs],
        )

    swapped = re.sub(
        "B-SEA|O", lambda tag: "B-SEA" if tag[0] == "O" else "O", Path(topic_tags[2]).read_text()
    )
    (tmp_path / "test").write_text(swapped)
    reversing(set(the_rest(pairs)))
    second, score = search(tmp_path, "second", (*topic_tags[:2], str(tmp_path / "test")))
    assert (
        first.metadata["search"]["finals"]
        and second.built
        and second.metadata["search"] == first.metadata["search"]
    )
    assert (second.key, second.metadata["digest"]) == (first.key, first.metadata["digest"])
    assert [result.score for result in score()] == pytest.approx([0, -similarity.score], abs=5)

    reversing(set(WordBenchmark.dev_view(pairs)))  # whereas what it may see does change it
    assert (
        search(tmp_path, "third", topic_tags)[0].metadata["search"]["recipe"]
        != first.metadata["search"]["recipe"]
    )


def test_searches_under_other_evaluators_are_not_taken_for_seeds():
    def settings(*overrides):
        job = job_of("embedding=best", "combination=auto", *overrides)
        return job.embedding().unscored(job.workspace).result.settings

    assert settings("tagger.seed=2") == settings() != settings("tagger.epochs=1")


@pytest.mark.parametrize(("name", "has_proxy"), [("ner", True), ("mention", False)])
def test_the_proxy_serves_only_where_it_ranks_alike(topic_tags, name, has_proxy):
    assert bool(DevEvaluator(ner(topic_tags, name)).quickest().proxy) == has_proxy


def test_a_spent_budget_leaves_one_recipe(tmp_path, pairs, topic_tags):
    record = search(tmp_path, "store", topic_tags, seconds=1e-9)[0].metadata["search"]
    assert len(record["trials"]) == 1 and "finals" not in record


@pytest.mark.slow
def test_a_sweep_scores_all_on_the_rest_and_its_recipe_gives_the_same_vectors(tmp_path, pairs):
    sources = ["embedding=custom", "embedding.sources=[noise.vec,meaning.vec]", "logger=none"]
    task = ["task=similarity", "task.path=pairs.txt"]
    done = call(
        tmp_path,
        "evaluate",
        "-m",
        *sources,
        *task,
        "combination=pca,auto",
        "combination.dim=4",
        "auto.trials=20",
    )
    pca, auto = results(tmp_path / "multirun").values()
    assert pca["details"]["pairs"] == auto["details"]["pairs"] == len(the_rest(pairs))
    assert auto["score"] > pca["score"] + 10 and "held out as dev data" in done.stdout
    recipe = shlex.split(re.search(r"\n  embedlab (export .*)", done.stdout)[1])
    assert "combination=blend" in recipe and "auto" not in call(tmp_path, *recipe, "store=new").stderr
    bench = Workbench(store=tmp_path / "new")
    found, again = (
        bench.load(next(tmp_path.glob("multirun/*/*/auto-*.bin"))),
        bench.load(tmp_path / "mix.vec"),
    )
    np.testing.assert_array_equal(found.vectors, again.vectors)


@given(st.text(min_size=1), st.text(min_size=1))
def test_a_pair_is_on_one_side_in_any_order_or_case(first, second):
    pairs = [Pair(first, second, 1), Pair(second.casefold(), first, 2)]
    assert len(WordBenchmark.dev_view(pairs)) in (0, 2)


def test_the_two_parts_of_the_analogies_share_no_word_pair():
    questions = catalogue.find("google", "analogy").load(Path())
    parts = WordBenchmark.dev_view(questions), the_rest(questions)
    first, second = ({frozenset(pair) for own in part for pair in (own[:2], own[2:4])} for part in parts)
    assert not first & second and 0.28 < len(first) / len(first | second) < 0.38
