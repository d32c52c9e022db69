import zipfile
from pathlib import Path

import pytest
from conftest import CASES

from embedlab import EmbedlabError
from embedlab.datasets import catalogue, sample
from embedlab.datasets.splits import own_splits
from embedlab.formats.tagged import TaggedSentence


def load(name, task, data_dir=Path()):
    return catalogue.find(name, task).load(data_dir)


def sizes(sentences):
    return len(sentences), sum(len(sentence.words) for sentence in sentences)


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
def test_published_sizes(data_dir, name, task, expected):
    assert list(map(sizes, load(name, task, data_dir))) == expected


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
        ("msr", "analogy", 8_000),
    ],
)
def test_benchmark_sizes(data_dir, name, task, size):
    assert len(load(name, task, data_dir)) == size


def test_the_treebank_is_split_by_section(data_dir, tmp_path):
    with zipfile.ZipFile(data_dir / "nltk/treebank.zip") as archive:
        archive.extractall(tmp_path / "ptb", [name for name in archive.namelist() if name.endswith(".mrg")])
    for section in range(2, 25):  # the public sample has sections 0 and 1
        (tmp_path / f"ptb/wsj_{section:02}01.mrg").write_text(f"((NP (CD {section})))")
    train, dev, test = load("wsj", "pos", tmp_path)
    assert sizes(train) == (3_914 + 17, 94_084 + 17)
    assert [[s.words[0] for s in split] for split in (dev, test)] == [["19", "20", "21"], ["22", "23", "24"]]


def test_ontonotes_is_read_from_the_shared_tasks_folders(tmp_path):
    for split in "train", "development", "test":
        (folder := tmp_path / "conll2012" / split / "data/english").mkdir(parents=True)
        (folder / "a.v4_gold_conll").write_bytes((CASES / "tagged/nested.gold_conll").read_bytes())
    sentence = TaggedSentence(
        ["the", "keeper", "of", "her", "light", "waved", "to", "Orla"], list("BIIIIOOB"), dropped=2
    )
    assert load("ontonotes", "mention", tmp_path) == ([sentence],) * 3


def test_a_missing_set_says_where_it_is_wanted(tmp_path):
    with pytest.raises(EmbedlabError, match=r"conll2003/eng\.train is missing.*data_dir"):
        load("conll2003", "ner", tmp_path)


def test_spans_are_not_taken_for_parts_of_speech(topic_tags):
    with pytest.raises(EmbedlabError, match="holds spans, not the tags that task=pos needs"):
        own_splits("pos", topic_tags)


def test_own_splits_that_do_not_belong_together_get_a_warning(source, capsys):
    train, other = source("a DT\nb NN\n", "train").path, source("c DET\nd NN\n", "other").path
    own_splits("pos", [train, other, train])
    assert capsys.readouterr().err.splitlines() == [
        f"Warning: 50% of the tags in {other} are not in the training data, and count as errors.",
        f"Warning: 100% of the sentences in {train} are in the training data too.",
    ]
