"""The docs' examples, run as they are written."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from embedlab import Embedding, effort
from embedlab.config.options import Options
from embedlab.config.specs import spec_of
from embedlab.datasets import sample
from tests.conftest import ROOT, TOPICS, call, put, results

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """What the examples speak of: raw text, vectors of another size that keep case, and tags."""
    stories = sample.paragraphs("news")[:60]
    (tmp_path / "données").mkdir()
    for number, story in enumerate(stories):
        (tmp_path / f"données/{number}.txt").write_text(story)
    (tmp_path / "my.txt").write_text("\n".join(stories))
    sentences = sample.tagged_sentences("ner")["train"][:200]
    (tmp_path / "tags.txt").write_text(
        "\n".join("".join(f"{word} {tag}\n" for word, tag in zip(*s[:2], strict=True)) for s in sentences)
    )
    words = list(dict.fromkeys(word for sentence in sentences for word in sentence.words))
    Embedding(words, np.random.default_rng(0).normal(size=(len(words), 7))).save(tmp_path / "other.vec")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.slow
def test_from_raw_text_to_vectors_in_gensim(home, pipeline):
    if Path(pipeline).is_dir():
        (home / "en_core_web_sm").symlink_to(pipeline)
    script = (
        f'embedlab() {{ "{sys.executable}" -m embedlab "$@" threads=1 effort=classic; }}\n'
        + blocks("own-data.md", "sh")[1]
    )
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = [json.loads(path.read_text()) for path in home.glob("multirun/**/result.json")]
    assert (
        sorted(len(result["sources"]) for result in results if result["score"] is not None)
        == [1] * 6 + [3] * 2
    )
    assert len({json.dumps(result["details"]["tagger"]) for result in results}) == 1
    assert done.stderr.count("\nglove: ") == 1 and "other.vec has 100.0% of these words" in done.stderr
    exec(blocks("own-data.md", "python")[0], names := {})
    assert names["vectors"].vector_size == 200 and {"the", "The", "Sydney"} <= set(
        names["vectors"].key_to_index
    )


@pytest.mark.slow
def test_the_shipping_page(home):
    for line in blocks("shipping.md", "sh")[0].splitlines():
        small = "dim=16 models.joint.epochs=2 tagger.epochs=2 threads=1 floor=false logger=none"
        call(home, *shlex.split(line)[1:], *small.split())
    shutil.rmtree(home / "outputs")
    exec(blocks("shipping.md", "python")[0], names := {})
    assert names["texts"].shape == (2, 16) and names["word"].any()
    assert (home / "small.safetensors").stat().st_size < 0.6 * (home / "my.safetensors").stat().st_size


@pytest.mark.parametrize("page", ["python.md", "../tests/stores/python.md"], ids=["today", "released"])
@pytest.mark.slow
def test_the_python_examples(home, page):
    exec("".join(blocks(page, "python")), names := {})
    mix, bench = names["mix"], names["bench"]
    assert (
        mix.dim == 40 and len(mix) > len(names["other"]) and names["result"].details["tagger"]["epochs"] == 2
    )
    np.testing.assert_array_equal(bench.load("mix.vec").vectors, mix.vectors)
    np.testing.assert_array_equal(names["vectors"].detach(), [mix["the"], mix["police"], np.zeros(40)])
    assert names["vectors"].requires_grad


@pytest.mark.slow
def test_a_model_a_combination_and_a_task_from_another_package(tmp_path, topics_file):
    for block in blocks("extending.md", "python") + blocks("extending.md", "yaml"):
        put(tmp_path / block.split()[1], block)
    random = np.random.default_rng(0)
    texts = (
        f"{topic}\t{' '.join(random.choice(TOPICS[topic], 2))}.\n" for topic in random.integers(4, size=80)
    )
    put(tmp_path / "texts.tsv", "".join(texts))
    settings = f"corpus.path={topics_file} dim=8 threads=1 logger=none auto.trials=3 hydra.sweep.dir=out"
    script = (
        f'embedlab() {{ "{sys.executable}" -m embedlab "$@" {settings}; }}\n'
        + blocks("extending.md", "sh")[0]
    )
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    largest, auto = results(tmp_path / "out").values()
    assert (largest["combination"], largest["sources"]) == ("largest", ["indexing", "svd"])
    assert largest["score"] == auto["score"] == 100
    assert auto["provenance"]["search"]["best_of_sources"] == {"topics": 100}
    table = {row["name"]: row for row in csv.DictReader((tmp_path / "out/tables.csv").open())}
    assert table.keys() == {"indexing", "svd", "random", "indexing+svd-largest", "indexing+svd-auto"}
    assert table["indexing"]["score"] == "100" and table["random"]["below_best"] == "true"
    assert "indexing+svd-largest" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(
            r"(?m)^#+ (.*)", (page.parent / (name or page.name)).read_text("utf-8", "replace")
        )
        assert anchor in ["", *(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)]


def test_the_stated_rule_is_the_one_in_use():
    rows = re.findall(r"^\| `([\w.]+)` \|((?: [\d.e-]+ \|){4})$", (ROOT / "docs/effort.md").read_text(), re.M)
    used = {"min_count": effort.MIN_COUNT} | {
        f"{name}.{key}": tuple(effort.by_size(rule, size) for size in effort.SIZES)
        for name, node in Options().models.items()
        for key, rule in spec_of(node, name).declared("standard").items()
    }
    varying = {key: values for key, values in used.items() if len(set(values)) > 1}
    assert {key: tuple(map(float, cells.replace("|", "").split())) for key, cells in rows} == varying
