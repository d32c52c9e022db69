"""Saving the recommended tagger, classifier or index, and the commands that use each."""

import csv
import json
import re
import shutil
from itertools import permutations

import numpy as np
import pytest

from embedlab import Classifier, Index, Tagger
from embedlab.cli import classifying, study_rows
from embedlab.formats.texts.documents import read_documents
from tests.conftest import TOPICS, call, put, recommended, results

SMALL = ["dim=8", "threads=1", "logger=none", "hydra.sweep.dir=out"]


def table(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


@pytest.fixture(scope="module")
def load(tmp_path_factory, tickets):
    folder = tmp_path_factory.mktemp("classifier")
    call(folder, "classify", f"task.train={tickets}", "classifier.save=saved", "logger=none")
    shutil.rmtree(folder / "outputs")
    return f"classifier.load={folder}/saved"


def test_classify_keeps_every_row_and_column_and_a_formula_stays_text(tmp_path, load, monkeypatch):
    monkeypatch.setattr(classifying, "_ROWS_AT_A_TIME", 2)
    put(tmp_path / "new.csv", 'ID;Text;label;sum\n7;"sea1; sea2";x;-5\n8;=sky1 sky2;@x;+a\n9;;;\n')
    call(tmp_path, "classify", load, "text.path=new.csv", "export=out.csv")
    header, *rows = table(tmp_path / "out.csv")
    assert header == ["ID", "Text", "input_label", "sum", "label", "confidence"]
    assert [row[:5] for row in rows[:2]] == [
        ["7", "sea1; sea2", "x", "-5", "sea"],
        ["8", "'=sky1 sky2", "'@x", "'+a", "sky"],
    ]
    assert float(rows[0][5]) > 0.6 > float(rows[2][5]) and len(rows) == 3


def test_classify_reads_records_and_lines_and_joins_a_title_as_training_does(tmp_path, load):
    record = {"subject": "a city1 and city2 here", "body": "of no use", "more": {"n": [1]}}
    put(tmp_path / "new.jsonl", json.dumps(record) + "\n")
    call(tmp_path, "classify", load, "text.path=new.jsonl", "export=out.jsonl")
    found = json.loads((tmp_path / "out.jsonl").read_text())
    assert found == {**record, "label": "city", "confidence": found["confidence"]}
    put(tmp_path / "new.txt", "farm1, farm2\nsky1 sky2\n")
    lines = call(tmp_path, "classify", load, "text.path=new.txt").stdout.splitlines()
    assert [row[:2] for row in csv.reader(lines)] == [
        ["text", "label"],
        ["farm1, farm2", "farm"],
        ["sky1 sky2", "sky"],
    ]


def test_classify_reads_the_columns_of_training_unless_others_are_named(tmp_path):
    rows = (
        f"{a} {b},sky1 sky2 sky3,{words[0][:-1]}\n" for words in TOPICS for a, b in permutations(words[:5], 2)
    )
    put(tmp_path / "a.csv", "said,text,label\n" + "".join(rows))
    call(tmp_path, "classify", "task.train=a.csv", "task.text_column=said", "classifier.save=saved", *SMALL)
    put(tmp_path / "new.csv", "text,said,more\nsky1 sky2 sky3,sea1,farm1 farm2 farm3\n")
    for field, label in {"null": "sea", "text": "sky", "[said,3]": "farm"}.items():
        done = call(tmp_path, "classify", "classifier.load=saved", "text.path=new.csv", f"text.field={field}")
        assert done.stdout.splitlines()[1].split(",")[3] == label


def test_classify_loses_no_empty_row_and_takes_each_file_of_a_folder_whole(tmp_path, load):
    put(tmp_path / "one.csv", 'text\nsea1\n\n""\ntext\nsky1\n')
    put(tmp_path / "letters/a.txt", "farm1\nfarm2\n")
    for path, expected in {
        "one.csv": ["text", "sea1", "", "", "text", "sky1"],
        "letters": ["file", "a.txt"],
    }.items():
        lines = call(tmp_path, "classify", load, f"text.path={path}").stdout.splitlines()
        assert [row[0] for row in csv.reader(lines)] == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify text.path=a.csv", "Give classifier.load=FILE, or task.train"),
        ("classify LOAD text.path=a.csv export=b.xlsx", "end export in .csv, .tsv or .jsonl"),
        ("classify LOAD", "Give the texts to classify"),
        ("classify LOAD text.path=a.csv export=a.csv", "a.csv"),
        ("classify LOAD text.path=a.csv export=b.csv", "a.csv, line 3: the row has 3 cells"),
        ("search LOAD index.load=a.csv queries=a", "classifier.load is for `embedlab classify`"),
        ("classify LOAD text.path=one.txt task.train=a.csv", "task.train is for making a new classifier"),
        ("classify LOAD text.path=one.txt task.text_column=id", "task.text_column is for making a new"),
        ("classify LOAD text.path=one.txt embedding=joint", "embedding is for making a new"),
        ("search task.documents=a.csv", "Give the queries"),
        (
            "evaluate task=retrieval task.documents=one.txt embedding=bm25",
            "needs task.queries and task.judgements",
        ),
        ("evaluate classifier.save=b.csv", "task=ws353 has no classifier"),
        ("evaluate task=pos embedding=crf tagger.save=b.csv", "its tagger cannot be kept"),
        ("study task=pos,ner tagger.save=b.csv", "study one task of that kind"),
        ("study task=pos index.save=b.csv", "task=pos has no index"),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_written(tmp_path, load, line, message):
    text = put(tmp_path / "a.csv", "id,text\n1,sea1 sea2\n2,sky1, sky2\n").read_text()
    put(tmp_path / "one.txt")
    assert message in call(tmp_path, *line.replace("LOAD", load).split(), status=1).stderr
    assert not (tmp_path / "b.csv").exists() and (tmp_path / "a.csv").read_text() == text


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.csv": "id,title,text\nx7,Sea,It is wet\n"}, {"x7": "Sea It is wet"}),
        ({"a.csv": "kind,text\na,It is wet\na,It is dry\n"}, {"2": "It is wet", "3": "It is dry"}),
        (
            {"a.csv": "subject,body\nSea,It is wet\nSky,It is dry\n"},
            {"2": "Sea It is wet", "3": "Sky It is dry"},
        ),
        ({"a.csv": "page_id,text\n7,It is wet\n9,It is dry\n"}, {"7": "It is wet", "9": "It is dry"}),
        ({"a.jsonl": '{"body": "It is wet", "year": 1, "by": "me"}\n'}, {"1": "It is wet"}),
        ({"a.txt": "It is wet, I think\n\nIt is dry\n"}, {"1": "It is wet, I think", "3": "It is dry"}),
        (
            {"a.txt": "It is\nwet", "b.csv": "text\nIt is dry\n"},
            {"a.txt": "It is\nwet", "b.csv:2": "It is dry"},
        ),
    ],
)
def test_documents_need_no_ids(source, files, expected):
    sources = [source(content, name) for name, content in files.items()]
    assert read_documents(sources, str(sources[0].path)) == expected


@pytest.mark.parametrize(("header", "is_said"), [("ticket,text", True), ("id,text", False)])
def test_the_user_is_told_when_line_numbers_stand_for_ids(source, capsys, header, is_said):
    documents = source(f"{header}\n7,It is wet\n9,It is dry\n", "a.csv")
    read_documents([documents], str(documents.path))
    assert ("the number of its line" in capsys.readouterr().err) == is_said


def test_search_builds_an_index_without_judgements_and_answers_from_its_file(tmp_path):
    random = np.random.default_rng(0)
    rows = (
        f"{words[0][:-1]}-{n},{' '.join(random.choice(words, 6))}\n" for n in range(15) for words in TOPICS
    )
    put(tmp_path / "docs.csv", "id,text\n=a,the lost card\n" + "".join(rows))
    said = call(tmp_path, "search", "task.documents=docs.csv", "index.save=index", *SMALL).stderr
    assert "all the documents' words, addresses and long numbers too" in said
    assert "Index.load('index').search(" in said
    shutil.rmtree(tmp_path / "outputs")
    (tmp_path / "docs.csv").unlink()
    queries = "queries=[losing cards,sky3]"
    shown = call(tmp_path, "search", "index.load=index", queries, "count=15").stdout.splitlines()
    assert shown[1].endswith("  =a") and all(
        "  sky-" in line for line in shown[shown.index("sky3") + 1 :][:5]
    )
    call(tmp_path, "search", "index.load=index", queries, "count=1", "export=hits.csv")
    assert table(tmp_path / "hits.csv")[1][:3] == ["losing cards", "1", "'=a"]
    assert len(Index.load(tmp_path / "index")) == 61


@pytest.mark.slow
def test_a_study_of_texts_has_the_rows_that_can_win_and_saves_the_one_that_it_recommends(tmp_path, tickets):
    files = ["classifier.save=best", "export=vectors.safetensors", "models.joint.epochs=2"]
    done = call(tmp_path, "study", "task=classify", f"task.train={tickets}", *files, *SMALL)
    scores = {row[0]: float(row[7]) for row in table(tmp_path / "out/tables.csv")[1:]}
    alone = {"contrastive", "joint", "hybrid-concat"}
    assert scores.keys() == {"random", "tfidf", *alone, *(f"{name}+lexical" for name in alone)}
    best = re.search(r"Recommendation: (\S+) is the one", done.stdout)[1]
    assert re.search(rf"best holds the classifier: .* with accuracy {scores[best]:.1f} on", done.stdout)
    (job,) = results(tmp_path / "outputs")
    texts, _, predicted = zip(*table(job / "predictions.csv")[1:], strict=True)
    assert Classifier.load(tmp_path / "best").predict(texts) == list(predicted)

    said = call(tmp_path, "report", "runs=out").stdout
    call(tmp_path, *recommended(said))
    assert Classifier.load(saved := tmp_path / "classifier.safetensors").predict(texts) == list(predicted)
    size = re.search(r"Size:\s+([\d.]+)\s+kB", said)[1]
    assert 1000 * float(size) == pytest.approx(saved.stat().st_size, abs=1000)


@pytest.mark.slow
def test_a_study_gives_its_two_best_the_strong_tagger_beside_the_crf(tmp_path, topic_tags, monkeypatch):
    for name, rows in {
        "MODELS": ["random", "cbow", "skipgram"],
        "BEYOND_CLASSIC": ["svd"],
        "COMBINATIONS": [],
    }.items():
        monkeypatch.setattr(study_rows, name, rows)
    given = ["task=ner", f"task.train={topic_tags[0]}", "tagger.epochs=2", "tagger.batch_size=64", *SMALL]
    done = call(
        tmp_path, "study", *given, "tagger.save=best", "hydra/launcher=joblib", "hydra.launcher.n_jobs=1"
    )
    found = results(tmp_path / "out").values()
    window = {r["embedding"]: r["details"]["dev_score"] for r in found if "tagger.model" not in r["settings"]}
    strong = {r["embedding"]: r for r in found if r["settings"].get("tagger.model") == "bilstm"}
    others = window.keys() - {"random", *strong}
    assert len(strong) == 2 and min(map(window.get, strong)) >= max(map(window.get, others))
    assert {row[0] for row in table(tmp_path / "out/tables.csv") if row[5] == "tagger.model=bilstm"} == {
        *strong,
        "crf",
    }
    assert re.search(r"Recommendation: (\S+) is the one", done.stdout)[1] in (*strong, "crf")
    (saved,) = results(tmp_path / "outputs").values()
    assert (
        saved["key"]
        == max(strong.values(), key=lambda r: (r["details"]["dev_score"], r["key"] == saved["key"]))["key"]
    )
    assert Tagger.load(tmp_path / "best").network.layout.iobes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "is_strong"),
    [
        ("seed=1", True),
        ("effort=classic", False),
        ("tagger.model=window", False),
        ("tagger.case=true", False),
    ],
)
def test_a_kept_tagger_is_the_strong_one_unless_asked_otherwise(tmp_path, topic_tags, setting, is_strong):
    put(tmp_path / "new.txt", "farm1 sea2 sky3\n")
    given = [
        "task=ner",
        f"task.train={topic_tags[0]}",
        "embedding=svd",
        "tagger.epochs=3",
        "tagger.batch_size=32",
    ]
    done = call(tmp_path, "tag", *given, setting, "text.path=new.txt", "export_format=jsonl", *SMALL)
    assert ("Without vectors, crf on ner" in done.stderr) == is_strong
    if is_strong:
        assert re.search(r"crf on ner .*: f1 100.0", done.stderr)
        (span,) = json.loads(done.stdout)["spans"]
        assert span["text"] == "sea2" and 0.5 < span["confidence"] <= 1
