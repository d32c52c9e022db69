"""Every command of the manual, page by page and in order, on small data."""

import json
import re
import shlex
import shutil
from itertools import islice, pairwise, permutations

import numpy as np
import pytest

from embedlab import Embedding
from embedlab.datasets import sample
from embedlab.formats.conllu import format_sentence
from embedlab.models.teacher import DEFAULT
from tests.conftest import ROOT, TOPICS, call, in_folder, put, results

RUN_BY_TEST_DOCS = re.compile(r"shipping\.md|extending\.md|parsed\.conllu\.gz")
# These need a French pipeline, a cluster, an account, or hours on real data. Their settings are checked.
NOT_RUN = re.compile(r"fr_core_news_sm|launcher=slurm|mode=online|results\.md")
SMALL = "dim=8 min_count=2 threads=1 logger=none tagger.epochs=2 auto.trials=2".split()
MODELS = "cbow skipgram glove cslm deps structured joint contrastive".split()


def commands(page):
    script = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)).replace("\\\n", " ")
    lines = re.findall(r"(?m)^(?:embedlab (.*)|python (train|evaluate)\.py(.*))", script)
    found = (shlex.split("".join(parts), comments=True) for parts in lines)
    return [words for words in found if not RUN_BY_TEST_DOCS.search(shlex.join([page.name, *words]))]


def made_small(number, command, *arguments):
    if command in ("report", "store", "parse"):
        return [command, *arguments]
    if command == "dashboard":
        return [command, *arguments, "export=workspace.json"]
    given = {word.partition("=")[0]: word for word in arguments}
    more = [*SMALL, f"hydra.sweep.dir=sweeps/{number}", f"hydra.run.dir=runs/{number}"]
    if not given.keys() & {"corpus.path", "task.train", "task.path", "task.documents", "embedding.path"}:
        more += "corpus.path=sample.conllu data=sample effort=classic tagger.epochs=1".split()
        more.remove("tagger.epochs=2")
    more += ["model.epochs=1"] if command == "train" else [f"models.{model}.epochs=3" for model in MODELS]
    if "hydra/launcher" in given or "trainer" in given:
        more.remove("threads=1")
    shortened = (re.sub(r"(seconds|n_trials|seed)=[\d,]+", r"\1=2", word) for word in arguments)
    return [command, *shortened, *(word for word in more if word.partition("=")[0] not in given)]


@pytest.fixture(scope="module")
def start_of_the_sample():
    sentences = islice(sample.corpus_sentences(), 600)
    return "".join(format_sentence(s, *[[""] * len(s.words)] * 2) for s in sentences)


@pytest.fixture
def home(tmp_path, start_of_the_sample, topic_tags, tickets, static_model):
    """The files that the manual speaks of."""
    random, words = np.random.default_rng(0), np.ravel(TOPICS).tolist()
    text = "".join(" ".join(random.choice(topic, 8)) + ".\n" for topic in TOPICS * 100)
    text += "Old new smart intelligent hard difficult happy cheerful.\n" * 30  # for SimLex
    for name in "my.txt", "new.txt", "texts/a.txt", "données/a.txt":
        put(tmp_path / name, text)
    put(tmp_path / "sample.conllu", start_of_the_sample)
    shutil.copy(topic_tags[0], tmp_path / "tags.txt")
    put(tmp_path / "tickets.csv", tickets.read_text() + "My lost card.,sea\n")
    shutil.copytree(static_model, tmp_path / DEFAULT)
    for name, dim in {"my.vec": 5, "other.vec": 7, "cc.en.300.vec.gz": 300}.items():
        Embedding([*words, "man", "woman", "boy", "girl"], random.normal(size=(44, dim))).save(
            tmp_path / name
        )
    put(tmp_path / "pairs.csv", "".join(f"sea0,{word},{place}\n" for place, word in enumerate(words[1:])))
    put(tmp_path / "questions.txt", "".join(" ".join(four) + "\n" for four in permutations(words[:4])))
    for name, parts in {"corpus": pairwise(words), "queries": zip(words)}.items():
        records = (json.dumps({"_id": part[0], "text": " ".join(part * 20)}) + "\n" for part in parts)
        put(tmp_path / f"my-beir/{name}.jsonl", "".join(records))
    judgements = "".join(f"{word}\t{word}\t1\n" for word in words[:-1])
    put(tmp_path / "my-beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\n" + judgements)
    return tmp_path


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if commands(page)]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page(home, page):
    if page.name == "report.md":  # it follows sweeps
        sweep = "-m embedding=file embedding.path=my.vec,other.vec task=similarity task.path=pairs.csv"
        for place in [], ["hydra.sweep.dir=first"], ["hydra.sweep.dir=second"]:
            call(home, "evaluate", *sweep.split(), "logger=none", *place)
    for number, words in enumerate(commands(page)):
        if NOT_RUN.search(shlex.join([page.name, *words])):
            assert "data_dir:" in call(home, *first_job(words), "--cfg", "job").stdout
            continue
        done = call(home, *made_small(number, *words))
        assert done.stdout or words[0] in ("tag", "classify", "search"), words
        for name in re.findall(r"\bexport=([\w./-]+)(?: |$)", " ".join(words)):
            assert (home / name).stat().st_size, words
        if words[0] == "study":
            assert re.search(r"Recommendation: \S+ is the one to use", done.stdout), done.stdout
    if page.name == "README.md":
        program = "".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
        with in_folder(home):  # the light package is this subpackage under another name
            exec(program.replace("embedlab_inference", "embedlab.inference"), names := {})
        assert len(names["tags"]) == 7 and names["label"] and names["hits"][0].id == "162"
        assert names["vectors"].shape == (1, Embedding.load(home / "my.safetensors").dim)
    if page.name == "predictors.md":
        with in_folder(home):
            exec(re.search(r"```python\n(.*?)```", page.read_text(), re.DOTALL)[1], names := {})
        assert len(names["tags"]) == 7 and len(names["classifier"].labels) == 4
    assert [r["overrides"] for r in results(home).values() if r["score"] is None] == []


def first_job(words):
    return [word if "[" in word else word.partition(",")[0] for word in words if word != "-m"]


def test_the_readme_has_the_commands_of_the_design():
    found = [shlex.join(words) for words in commands(ROOT / "README.md")]
    assert {"train model=cslm", "evaluate -m embedding=glove,cbow task=pos,ner"} <= set(found)
