"""The commands: as real processes where the README has them, and otherwise in this one."""

import csv
import json
import socket

import pytest
from gensim.models import KeyedVectors
from wandb.proto.wandb_internal_pb2 import Record

from tests.conftest import call, results, run
from tests.recipes import with_sample_corpus

ROWS = ["random", "cbow", "skipgram", "glove", "cslm", "deps"] + [
    f"{name}-{combination}" for combination in ("concat", "pca", "autoencoder") for name in ("simple", "best")
]


def without_folder(output):
    return [line for line in output.splitlines() if not line.startswith("The results are in")]


def stored(folder):
    return {path: path.stat().st_mtime_ns for path in (folder / "outputs/store").glob("*/*/*")}


def wandb_run(job):
    """The job's one offline run: its record, its config and its logged rows."""
    (path,) = job.glob("wandb/offline-run-*/*.wandb")
    data, at, pending, records = path.read_bytes(), 7, b"", []
    while at + 7 <= len(data):  # LevelDB's log: 32 KiB blocks of (checksum, length, kind, bytes)
        if (left := -at % 32768) and left < 7:
            at += left
            continue
        length, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        pending += data[at + 7 : at + 7 + length]
        at += 7 + length
        if kind in (1, 4):  # a whole record, or the last part of one
            records.append(Record.FromString(pending))
            pending = b""

    def values(items):
        return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}

    record = next(r.run for r in records if r.HasField("run"))
    return (
        record,
        values(record.config.update),
        [values(r.history.item) for r in records if r.HasField("history")],
    )


@pytest.mark.slow
def test_a_sweep_leaves_a_result_and_a_wandb_run_for_each_job_and_trains_once(tmp_path):
    command = ["evaluate.py", "-m", "embedding=glove,cbow", "task=pos,ner"]
    with socket.create_server(("127.0.0.1", 0)) as server:  # stands in for W&B, and must hear nothing
        first = run(tmp_path, *command, WANDB_BASE_URL=f"http://127.0.0.1:{server.getsockname()[1]}")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    jobs = results(tmp_path / "multirun")
    assert [(r["embedding"], r["task"]) for r in jobs.values()] == [
        (embedding, task) for embedding in ("glove", "cbow") for task in ("pos", "ner")
    ]
    runs = {job: wandb_run(job) for job in jobs}
    assert len({record.run_id for record, _, _ in runs.values()}) == 4
    assert len({record.run_group for record, _, _ in runs.values()}) == 1
    for job, result in jobs.items():
        assert {
            "format": 1,
            "combination": "concat",
            "dataset": "sample",
            "seed": 1,
        }.items() <= result.items()
        floor = json.loads((job / "floor.json").read_text())
        assert floor["ci95"][1] < result["ci95"][0] < result["score"] < result["ci95"][1]
        assert 0.9 < result["coverage"] < 1
        assert len((job / "predictions.conll").read_text().split()) == 3 * result["details"]["tokens"]
        record, config, rows = runs[job]
        assert all(
            config[key] == result[key] for key in ("embedding", "combination", "task", "dataset", "seed")
        )
        assert (config["tagger_epochs"], config["settings"]["tagger"]["epochs"]) == (3, 3)
        assert (record.display_name, record.job_type) == (
            "{embedding}-{task}-seed1".format(**result),
            "evaluate",
        )
        assert rows[-1]["score"] == rows[-1][f"scores/{result['task']}"] == result["score"]
        for curve in f"{result['embedding']}/loss", "tagger/loss", "tagger/dev_score":
            assert sum(curve in row for row in rows) > 1
    (folder,) = tmp_path.glob("multirun/*/*")
    summary, _, (logged,) = wandb_run(folder)
    assert (summary.job_type, summary.run_group) == ("summary", record.run_group)
    board = json.loads(next(folder.rglob("leaderboard*.table.json")).read_text())
    assert {row[board["columns"].index("score")] for row in board["data"]} > {
        r["score"] for r in jobs.values()
    }
    assert {key.split(".")[0] for key in logged} > {"report", "intervals", "heat_map", "quality_by_time"}
    assert not list(folder.rglob("*.safetensors"))
    assert "embedlab evaluate -m embedding=glove,cbow task=pos,ner" in (folder / "report.html").read_text()
    assert all(f"\n{name} " in first.stdout for name in ("random", "glove", "cbow"))
    assert "model-labelled" in first.stdout and "tiny" in first.stdout
    assert "warn" not in first.stderr.lower() and "wandb" not in first.stderr.lower()

    before = stored(tmp_path)
    second = run(tmp_path, *command)
    assert stored(tmp_path) == before and "built" not in second.stderr
    assert without_folder(second.stdout) == without_folder(first.stdout)
    assert (
        len(results(tmp_path / "multirun")) == len(list(tmp_path.glob("multirun/**/predictions.conll"))) == 8
    )


@pytest.mark.slow
def test_cslm_trains_on_the_sample(tmp_path):
    with_sample_corpus(tmp_path / "outputs/store")
    quick = ["model.epochs=1", "+trainer.limit_train_batches=300", "logger=none"]
    done = call(tmp_path, "train", "model=cslm", *quick)
    (manifest,) = tmp_path.glob("outputs/store/embedding/*/manifest.json")
    perplexity = json.loads(manifest.read_text())["facts"]["perplexity"]
    assert 50 < perplexity < 300 and f"held-out perplexity {perplexity:.1f}" in done.stderr


@pytest.mark.slow
def test_a_study_has_twelve_rows_in_one_folder(tmp_path, small, topic_tags):
    own = [f"task.{split}={path}" for split, path in zip(("train", "dev", "test"), topic_tags, strict=True)]
    quick = ["models.cslm.hidden=8", "tagger.epochs=1", "combination.epochs=1", "logger=none"]
    quick += [f"models.{name}.epochs=1" for name in ("cbow", "skipgram", "glove", "deps")]
    done = call(tmp_path, "study", *small, *quick, *own, "task=ner,ws353")
    assert len(list(tmp_path.glob("multirun/*/*"))) == 1 and len(results(tmp_path / "multirun")) == 24
    lines = done.stdout.splitlines()
    tables = lines[: next(at for at, line in enumerate(lines) if line.startswith("± is"))]
    assert [line.split()[0] for line in tables if line.partition(" ")[0] in ROWS] == ROWS * 2
    assert max(len(line) for line in lines if not line.startswith(("  To export", "The results"))) <= 80
    again = call(tmp_path, "report", "to=again", "words=sea1")
    assert without_folder(again.stdout) == without_folder("\n".join(lines))
    assert (tmp_path / "again/tables.csv").read_text() == next(
        tmp_path.glob("multirun/*/*/tables.csv")
    ).read_text()
    assert (
        "<caption><bdi>sea1" in (page := (tmp_path / "again/report.html").read_text())
        and "embedlab study" in page
    )


@pytest.mark.slow
def test_a_sweeps_rows_follow_what_was_built_and_not_what_was_typed(tmp_path, small):
    grid = ["embedding=cbow", "embedding.sources=[cbow],[glove]", "models.glove.epochs=1,2", "seed=1,2"]
    grid.append("models.cbow.epochs=1")
    done = call(tmp_path, "evaluate", "-m", *small, *grid, "export=${hydra:job.num}.vec", "logger=none")
    rows = [" ".join(line.split()[:-1]) for line in done.stdout.splitlines() if line.endswith(("none", "*"))]
    assert rows == ["random", "cbow", "glove 1", "glove 2"]
    with next(tmp_path.rglob("tables.csv")).open() as file:
        assert {row["runs"] for row in csv.DictReader(file)} == {"2"}
    assert len(list(tmp_path.glob("*.vec"))) == 8


@pytest.mark.slow
def test_tag_applies_the_tagger_that_was_scored(tmp_path, small, topic_tags):
    (tmp_path / "new.txt").write_text('"Sea1, farm2?" Sky3 sea4.\n\nsea5 here, there\n')
    settings = [
        *small,
        "embedding=svd",
        "task=ner",
        f"task.train={topic_tags[0]}",
        "tagger.batch_size=16",
        "logger=none",
    ]
    call(tmp_path, "evaluate", *settings, "tagger.viterbi=true")
    before = stored(tmp_path)
    done = call(tmp_path, "tag", "text.path=new.txt", *settings, "tagger.viterbi=true")
    sentences = [
        [line.split("\t") for line in block.split("\n")] for block in done.stdout.strip().split("\n\n")
    ]
    assert [" ".join(word for word, _ in own) for own in sentences] == [
        '" Sea1 , farm2 ? "',
        "Sky3 sea4 .",
        "sea5 here , there",
    ]
    tags = {word: tag for own in sentences for word, tag in own if word[-1].isdigit()}
    assert tags == {"Sea1": "B-SEA", "farm2": "O", "Sky3": "O", "sea4": "B-SEA", "sea5": "B-SEA"}
    assert stored(tmp_path) == before and "text.format names another" in done.stderr


def test_own_text_to_a_file_that_gensim_loads(tmp_path):
    (tmp_path / "mes données (1).txt").write_text("le café, est chaud\nle thé est chaud\n" * 300)
    arguments = ["corpus.path=mes données (1).txt", "model.subsample=0", "export=out/é.vec", "logger=csv"]
    done = call(tmp_path, "train", "model=cbow", *arguments)
    assert KeyedVectors.load_word2vec_format(tmp_path / "out/é.vec").vectors.shape == (6, 200)
    assert "as raw prose; corpus.format" in done.stderr
    (metrics,) = tmp_path.glob("outputs/*/*/metrics.csv")
    assert {"loss", "words_per_second"} < {
        row["name"] for row in csv.DictReader(metrics.read_text().split("\n"))
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train corpus.path=missing.txt", "missing.txt does not exist: check corpus.path."),
        ("study corpus.path=missing.txt", "missing.txt does not exist: check corpus.path."),
        ("evaluate task=ner task.train=no/tags", "no/tags does not exist: check task.train."),
        ("evaluate -m embedding=cbow,glove corpus.path=empty.txt", "empty.txt is empty"),
        ("train corpus.path=text.txt min_count=999", "No word of text.txt occurs min_count=999 times"),
        ("train corpus.path=text.txt model=deps", "deps needs a corpus that is parsed"),
        ("train corpus.path=text.txt model.lr=1e20 model.subsample=0 export=a.vec", "diverged to NaN"),
        ("train corpus.path=text.txt export=text.txt", "would write over or into the input text.txt"),
        ("train corpus.path=. export=new.vec", "would write over or into the input"),
        ("train corpus.path=~nobody_here/a", "~nobody_here/a does not exist"),
        ("study task=chunks", "did you mean chunk?"),
        ("train dim=0", "dim must be a whole number"),
        ("study dim=0", "dim must be a whole number"),
        ("train model=golve", "There is no model=golve: did you mean glove?"),
        ("train model=cbow,glove", "add -m"),
        ("train export=a.doc", "Cannot tell a vector format from a.doc"),
        ("train corpus.path=text.txt store=text.txt", "Not a directory"),
        ("evaluate data=open", "enwiki-2015-AA.conllu.xz is missing"),
        ("evaluate embedding.path=a.vec", "embedding.path needs embedding=file"),
        ("export embedding=glove", "as in export=my.vec"),
        (
            "export embedding=custom embedding.sources=[glove,text.txt] export=text.txt",
            "over or into the input",
        ),
        ("parse corpus.path=text.txt export=a.txt", "end export=a.txt in .conllu"),
        (
            "parse corpus.path=text.txt export=a.conllu pipeline=xx_none",
            "neither an installed spaCy pipeline",
        ),
        ("train corpus.path=text.txt model=glove trainer=ddp", "glove cannot use trainer=ddp"),
        ("evaluate hydra/launcher=joblib", "add -m"),
        ("evaluate -m hydra/launcher=joblb", "did you mean joblib?"),
        ("store", "There is no store at outputs/store"),
        ("tag", "as in text.path=new.txt"),
        ("tag text.path=text.txt export=text.txt", "over or into the input"),
        ("report", "There is no sweep under multirun/"),
        ("report runs=.", "There is no result.json below ."),
        ("dashboard", "as in logger.entity=my-team"),
        ("trian", "did you mean train?"),
    ],
)
@pytest.mark.slow
def test_bad_input_gets_one_sentence_and_leaves_nothing_half_written(tmp_path, arguments, message):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "text.txt").write_text("a b c d\n" * 100)
    done = call(tmp_path, *arguments.split(), status=1)
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith(("corpus ", "Reading "))]
    assert line.startswith("Error: ") and message in line
    left = [path.name for path in tmp_path.rglob("*")]
    assert not [name for name in left if "partial" in name or name in ("vectors.npy", "a.vec", "result.json")]


@pytest.mark.slow
def test_a_process_that_fails_in_training_says_one_sentence_too(tmp_path, small):
    done = run(tmp_path, "train.py", *small, "model.lr=1e20", "model.subsample=0", status=1)
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Reading", "corpus", "Error:"]


@pytest.mark.parametrize(
    ("arguments", "status"), [("evaluate --help", 0), ("train dim=0", 1), ("study --help", 0)]
)
def test_help_and_bad_settings_wait_for_no_heavy_library(tmp_path, arguments, status):
    done = run(tmp_path, *arguments.split(), status=status, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "embedlab.cli.main" in imported and not imported & {"torch", "numba", "wandb", "numpy"}
