"""What must not leave with an export, a report or a W&B run."""

import gzip
import re
import shutil

import numpy as np
import pytest

from embedlab import Embedding, Tagger, Workbench
from embedlab.cli import study_rows
from embedlab.export.base_names import shareable_arguments
from embedlab.formats.private import looks_private, masked
from tests.conftest import TOPICS, call, put
from tests.datasets.test_repeats import table

SECRETS = [
    *("qzx1987@example.com", "4111111111111111", "+44-7700-900123", "000-12-3456", "192.168.10.77"),
    *("https://example.com/reset?token=qzxv", "GB29NWBK60161331926819", "sk_live_a1qzxb2cdefg3hij"),
]
TRACES = [b"qzx", b"41111", b"900123", b"12-3456", b"168.10", b"60161331"]
QUIET = ["dim=8", "threads=1"]


def traces_in(*paths):
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    contents = (
        (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()).lower() for file in files
    )
    assert files
    return {
        (file.name, trace)
        for file, content in zip(files, contents, strict=True)
        for trace in TRACES
        if trace in content
    }


@pytest.fixture
def tickets(tmp_path):
    """Each secret is in several texts, so that some of those are trained on."""
    random = np.random.default_rng(0)
    rows = [[" ".join(random.choice(words, 5)), words[0][:-1]] for words in TOPICS * 50]
    for row, secret in zip(rows, SECRETS * 4 + ["help@shop.com"] * 60 + ["hunter"] * 3, strict=False):
        row[0] += f" {secret} {row[0][:4]}"
    return table(tmp_path / "Jane Doe/clients/tickets.csv", rows)


@pytest.mark.parametrize(
    "token", [*SECRETS, "@jane_doe", "shop.com/a/b", "(555)123-4567", "a@b.org,", "١٢٣٤٥٦٧"]
)
def test_what_looks_private(token):
    assert looks_private(token) and masked(
        f"row 'x {token}' of /a/123456.csv"
    ) == "row 'x … of /a/123456.csv".replace("…", "…'")


@pytest.mark.parametrize(
    "token",
    ["2024", "90210", "1,250,000", "100000", "3.14", "1914-1918", "and/or", "www.shop.com", "il-6", "@"],
)
def test_what_does_not(token):
    assert not looks_private(token)


@pytest.mark.slow
def test_a_study_with_exports_leaks_no_planted_token_and_no_folder(tmp_path, tickets, monkeypatch):
    monkeypatch.setattr(study_rows, "FOR_TEXTS", ["joint", "joint"])
    given = [
        "task=classify",
        f"task.train={tickets}",
        *QUIET,
        "models.joint.epochs=3",
        f"store={tmp_path}/store",
    ]
    call(
        tmp_path,
        "study",
        *given,
        "logger.artifacts=true",
        "hydra.sweep.dir=sweep",
        "export=out/a.safetensors",
        "classifier.save=out/classifier.safetensors",
    )
    for how in "a.vec", "m export_format=model2vec", "s export_format=spacy", "a.bin export_format=fasttext":
        call(tmp_path, "export", *given, "embedding=joint", "logger=none", *f"export=out/{how}".split())
    assert list(tmp_path.glob("sweep/**/*.wandb")) and list(tmp_path.glob("sweep/**/vectors.safetensors"))
    # A job's predictions are the user's own test texts.
    assert {name for name, _ in traces_in(tmp_path / "out", tmp_path / "sweep")} == {"predictions.csv"}
    assert traces_in(tmp_path / "store")

    exported = Embedding.load(tmp_path / "out/a.safetensors")
    assert {"help@shop.com", "hunter"} <= set(exported.words)
    assert not [name for name in exported.unseen.names if re.search("qz|zx|111", name)]
    page = (tmp_path / "sweep/report.html").read_text()
    assert "Nearest" in page and not re.search("hunter|help@shop", page)
    for file in [*(tmp_path / "out").rglob("*"), *tmp_path.glob("sweep/**/vectors.safetensors")]:
        assert file.is_dir() or not re.search(b"Jane|clients|" + tmp_path.name.encode(), file.read_bytes()), (
            file
        )
    assert "`classify` on `tickets.csv`: accuracy" in exported.provenance["card"]


def test_a_row_of_product_codes_is_no_number_in_pieces(elsewhere):
    codes = [f"item{number}" for number in range(100, 120)]
    put("a.txt", " ".join(codes) + "\n")
    assert sorted(Workbench("a.txt", dim=2, threads=1).train("random").words) == codes


@pytest.mark.parametrize(
    "secret",
    [
        *("4929 1837 5562 9041", "4929-1837-5562-9041", "DE89 3704 0044 0532 0130 00", "(555) 867-5309"),
        *("sean.o'brien@acme.com", "intranet.acme.local/hr/jane-doe", "s3://bucket/jane_doe/file"),
        "550e8400-e29b-41d4-a716-446655440000",
    ],
)
def test_what_the_tokeniser_cuts_up_leaves_no_piece(elsewhere, secret):
    put("a.txt", f"In 2019, error 404 cost 1,250 pounds and/or more. Mine is {secret} still, he said.\n")
    words = Workbench("a.txt", dim=2, threads=1).train("random").words
    expected = "in 2019 error 404 cost 1,250 pounds and or more mine is still he said"
    assert {word for word in words if word[0].isalnum()} - {"s3"} == set(expected.split())


def test_under_classic_they_are_words_but_still_in_no_report(tmp_path, tickets):
    given = [
        f"corpus.path={tickets}",
        "embedding=svd",
        "effort=classic",
        "min_count=1",
        *QUIET,
        "logger=none",
    ]
    call(tmp_path, "evaluate", "-m", *given, "task=ws353", "hydra.sweep.dir=sweep", "export=a.vec")
    call(tmp_path, "report", "runs=sweep", "words=sea1,farm1,city1,sky1")
    assert traces_in(tmp_path / "a.vec") and not traces_in(tmp_path / "sweep")


@pytest.mark.slow
def test_a_tagger_holds_them_neither_as_words_nor_as_features(tmp_path, topic_tags):
    tags = shutil.copy(topic_tags[0], tmp_path / "tags.txt")
    with tags.open("a") as file:
        file.writelines(
            f"\n{word} O\n{secret} B-SEA\nsky1 O\n{secret} B-SEA\n"
            for secret in SECRETS
            for word in TOPICS[1][:3]
        )
    options = ["tagger.fine_tune=true", "tagger.suffix=true", "tagger.epochs=1", "tagger.save=a.safetensors"]
    call(tmp_path, "tag", "task=ner", f"task.train={tags}", "embedding=svd", *options, *QUIET, "logger=none")
    assert (
        not traces_in(path := tmp_path / "a.safetensors") and str(tmp_path).encode() not in path.read_bytes()
    )
    assert len(Tagger.load(path).tag([SECRETS])[0]) == len(SECRETS)


def test_a_card_has_only_the_scores_and_the_names_of_its_own_command(tmp_path, topics_file, tickets):
    pairs = "".join(f"sea0 {word} {at}\n" for at, word in enumerate(np.ravel(TOPICS)[1:]))
    first = shutil.copy(topics_file, tmp_path / "merger-plans.conllu")
    given = ["embedding=svd", *QUIET, "logger=none", "floor=false", "task=similarity"]
    call(
        tmp_path,
        "evaluate",
        *given,
        f"corpus.path={first}",
        f"task.path={put(tmp_path / 'merger.txt', pairs)}",
    )
    both = ",".join(str(put(tmp_path / name, pairs)) for name in ("a.txt", "b.txt"))
    call(
        tmp_path,
        "evaluate",
        "-m",
        *given,
        f"corpus.path={topics_file}",
        f"task.path={both}",
        "export=a.safetensors",
    )
    assert b"merger" not in (tmp_path / "a.safetensors").read_bytes()
    card = Embedding.load(tmp_path / "a.safetensors").provenance["card"]
    assert re.findall(r"`similarity` on `(.*)`", card) == ["a.txt", "b.txt"] and "`topics.conllu`" in card


def test_a_file_that_python_saves_has_base_names_too(elsewhere, tickets):
    bench = Workbench([tickets, put(tickets.with_name("more.txt"), "a b c")], dim=2, threads=1)
    (trained := bench.train("random")).save(inner := tickets.parent / "first.vec")
    bench.combine([trained, bench.load(inner)]).save("a.safetensors")
    assert b"clients" not in (elsewhere / "a.safetensors").read_bytes()
    assert "`tickets.csv + more.txt`" in Embedding.load("a.safetensors").provenance["card"]


def test_a_command_keeps_all_but_its_folders():
    given = [
        "store=/a/b",
        "hydra.run.dir=/c",
        "--config-dir=/a/conf/",
        "embedding.sources=[glove,'/a/b, c.vec']",
    ]
    given += ["corpus.path=~/my texts/*.txt", "teacher=owner/name@v1", "hydra/launcher=joblib", "dim=8"]
    assert shareable_arguments(["task.train=gone/acme", "teacher_prompts.query=q/a: "]) == [
        "task.train=acme",
        "teacher_prompts.query=q/a: ",
    ]
    assert shareable_arguments(given) == [
        *("--config-dir=conf", "embedding.sources=[glove,'b, c.vec']", "corpus.path=*.txt"),
        *("teacher=owner/name@v1", "dim=8"),
    ]
