import gzip
import shutil
import tarfile
import zipfile
from itertools import product
from pathlib import Path

import pytest

from embedlab import EmbedlabError
from embedlab.datasets import catalogue, sample
from embedlab.datasets.splits import read_all
from embedlab.datasets.user_tags import tagged_files, user_splits
from embedlab.formats.benchmarks import read_pairs, read_questions
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.sentences import TaggedSentence, Wanted
from tests.conftest import CASES, call


def load(name, task, data_dir=Path()):
    return catalogue.find(name, task).load(data_dir)


def sizes(sentences):
    return len(sentences), sum(len(sentence.words) for sentence in sentences)


@pytest.mark.slow
def test_the_samples_dev_and_test_sentences_are_not_in_its_corpus():
    corpus = {tuple(sentence.words) for sentence in sample.corpus_sentences()}
    train, dev, test = ({tuple(s.words) for s in split} for split in load("sample", "pos"))
    assert train <= corpus and len(dev) > 200 and len(test) > 300
    assert not (dev | test) & corpus and not dev & test


def test_the_samples_labels_line_up_with_its_words():
    tags = [
        tag for s in load("sample", "pos").train for word, tag in zip(*s[:2], strict=True) if word == "the"
    ]
    assert len(tags) > 1000 and set(tags) == {"DT"}


def test_the_sample_refuses_other_text(monkeypatch):
    monkeypatch.setattr(sample, "paragraphs", lambda part: ["Other text."])
    with pytest.raises(EmbedlabError, match="does not give the text that the sample's labels were made for"):
        load("sample", "ner")


def test_the_shipped_benchmarks_are_whole():
    questions = load("google", "analogy")
    assert (len(questions), sum(q.section.startswith("gram") for q in questions)) == (19_544, 10_675)
    assert (len(load("ws353", "ws353")), len(load("simlex", "simlex"))) == (353, 999)


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("ewt", "pos", [(12_544, 204_577), (2_001, 25_147), (2_077, 25_094)]),
        ("conll2003", "ner", [(14_041, 203_621), (3_250, 51_362), (3_453, 46_435)]),
        ("wnut17", "ner", [(3_394, 62_730), (1_009, 15_733), (1_287, 23_394)]),
        ("ontogum", "mention", [(10_224, 177_410), (1_575, 28_119), (1_464, 28_397)]),
    ],
)
@pytest.mark.slow
def test_published_sizes(data_dir, name, task, expected):
    assert list(map(sizes, load(name, task, data_dir))) == expected


@pytest.mark.slow
def test_every_ontogum_mention_is_kept_or_counted_as_dropped(data_dir):
    splits = load("ontogum", "mention", data_dir)
    assert [sum(s.tags.count("B") + s.dropped for s in split) for split in splits] == [23_320, 3_818, 3_581]


def test_chunking_takes_the_last_tenth_of_train_as_dev(data_dir):
    train, dev, test = load("conll2000", "chunk", data_dir)
    assert (sizes(train + dev), len(dev), sizes(test)) == ((8_936, 211_727), 893, (2_012, 47_377))


def test_wikigold_is_split_by_document(data_dir):
    splits = load("wikigold", "ner", data_dir)
    assert sizes([s for split in splits for s in split]) == (1_696, 39_007)
    assert [len({s.document for s in split}) for split in splits] == [102, 14, 29]


@pytest.mark.parametrize(
    ("name", "task", "size"),
    [
        ("rw", "rw", 2_034),
        ("men", "men", 3_000),
        ("simverb", "similarity", 3_500),
        ("mturk771", "similarity", 771),
        ("ws353-sim", "similarity", 203),
        ("ws353-rel", "similarity", 252),
        ("msr", "analogy", 8_000),
    ],
)
def test_benchmark_sizes(data_dir, name, task, size):
    assert len(load(name, task, data_dir)) == size


@pytest.mark.parametrize(
    ("path", "task", "expected"),
    [
        ("ud-gum/en_gum-ud-dev.conllu", "mention", (30, 1_575, 28_119, 7_897)),
        ("ud-gum/en_gum-ud-test.conllu", "mention", (30, 1_464, 28_397, 7_927)),
        ("ud-ewt/en_ewt-ud-dev.conllu", "pos", (318, 2_001, 25_147)),
        ("uner-ewt/en_ewt-ud-dev.iob2", "ner", (318, 2_001, 25_149)),
        ("uner-ewt/en_ewt-ud-test.iob2", "ner", (316, 2_077, 25_097)),
        ("conll2003/eng.testa", "ner", (216, 3_250, 51_362)),
        ("nltk/treebank.zip", "pos", (199, 3_914, 94_084)),
        ("nltk/dependency_treebank.zip", "pos", (199, 3_914, 94_084)),
        ("conll2012-sample/coref.gold_conll", "pos", (4, 9, 173)),
        ("conll2012-sample/example.gold_conll", "ner", (1, 4, 44)),
    ],
)
@pytest.mark.slow
def test_published_sizes_of_sets_given_as_own_files(data_dir, path, task, expected):
    sentences = read_all([tagged_files(find_sources(data_dir / path))], Wanted(task))[0].sentences
    mentions = [sum(s.tags.count("B") + s.dropped for s in sentences)] * (task == "mention")
    assert (len({s.document for s in sentences}), *sizes(sentences), *mentions) == expected


@pytest.mark.slow
def test_ontogums_documents_as_a_folder(data_dir, tmp_path):
    with tarfile.open(data_dir / "ontogum/ontogum-documents.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    splits, _ = user_splits(Wanted("mention"), [str(tmp_path), None, None])
    assert sizes([s for split in splits for s in split]) == (13_263, 233_926)
    assert [len({s.document for s in split}) for split in splits] == [189, 24, 24]


def test_other_copies_of_the_benchmarks_hold_the_same(data_dir):
    def file(name):
        return InputFile(data_dir / "benchmarks" / name)

    assert read_questions(file("questions-words.txt")) == load("google", "analogy")
    assert [len(read_pairs(file(name))) for name in ("EN-WS-353-ALL.txt", "EN-SIMLEX-999.txt")] == [353, 999]
    questions = read_questions(file("msr.csv"))
    assert [q[:4] for q in questions] == [q[:4] for q in load("msr", "analogy", data_dir)]
    assert len({q.section for q in questions}) == 16


def test_the_treebank_is_split_by_section(data_dir, tmp_path):
    with zipfile.ZipFile(data_dir / "nltk/treebank.zip") as archive:
        archive.extractall(
            tmp_path / "ptb", [name for name in archive.namelist() if name.endswith((".mrg", ".pos"))]
        )
    for section in range(2, 25):  # the public sample has sections 0 and 1
        (tmp_path / f"ptb/WSJ_{section:02}01.POS").write_text(f"[ {section}/CD ]")
    train, dev, test = load("wsj", "pos", tmp_path)
    assert sizes(train) == (3_914 + 17, 94_084 + 17)
    assert [[s.words[0] for s in split] for split in (dev, test)] == [["19", "20", "21"], ["22", "23", "24"]]


def test_ontonotes_is_read_from_the_shared_tasks_folders(tmp_path):
    for split, language, version in product(["train", "development", "test"], ["english", "arabic"], "49"):
        (folder := tmp_path / f"copy/v{version}/data" / split / "data" / language).mkdir(
            parents=True, exist_ok=True
        )
        (folder / f"a.v{version}_gold_conll").write_bytes((CASES / "tagged/nested.gold_conll").read_bytes())
    (tmp_path / "conll2012").mkdir()
    (tmp_path / "conll2012/linked").symlink_to(tmp_path / "copy")
    (tmp_path / "copy/loop").symlink_to(tmp_path / "copy")
    sentence = TaggedSentence(
        ["the", "keeper", "of", "her", "light", "waved", "to", "Orla"], list("BIIIIOOB"), dropped=2
    )
    assert load("ontonotes", "mention", tmp_path) == ([sentence],) * 3


@pytest.mark.slow
def test_the_papers_data_says_all_that_it_lacks_at_once(tmp_path):
    (tmp_path / "data/conll2003").mkdir(parents=True)
    (tmp_path / "data/conll2003/eng.train").touch()
    first, *lines = call(tmp_path, "study", "data=paper", status=1).stderr.splitlines()
    assert "never downloaded" in first and "data_dir" in first
    assert [line.split()[0] for line in lines] == [
        "data/gigaword",
        "data/ptb",
        "data/conll2003",
        "data/conll2012",
    ]
    assert lines[2].endswith("it lacks eng.testa, eng.testb")


def test_the_papers_data_serves_from_licensed_copies(tmp_path, topics_file, topic_tags):
    (tmp_path / "data/gigaword/afp").mkdir(parents=True)
    (tmp_path / "data/gigaword/afp/199405.conll.gz").write_bytes(gzip.compress(topics_file.read_bytes()))
    (tmp_path / "data/conll2003").mkdir()
    for name, path in zip(("train", "testa", "testb"), topic_tags, strict=True):
        shutil.copy(path, tmp_path / f"data/conll2003/eng.{name}")
    quick = ["tagger.tune=false", "dim=8", "threads=1", "logger=none"]
    done = call(tmp_path, "evaluate", "data=paper", "embedding=deps", "task=ner", *quick)
    assert "deps on ner (conll2003), seed 1: f1 100.0" in done.stdout
