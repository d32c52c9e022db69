import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.datasets.splits import hold_out
from embedlab.datasets.user_tags import user_splits
from embedlab.formats.tagged.sentences import TaggedSentence, Wanted
from tests.conftest import TOPICS


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


def split(train, dev=None, test=None, task="pos"):
    splits, how = user_splits(Wanted(task), [path and str(path) for path in (train, dev, test)])
    return [[sentence.words[0] for sentence in part] for part in splits], how


def columns(*words):
    return "".join(f"{word} NN\n\n" for word in words)


def test_one_file_is_split_the_same_way_always_and_says_so(folder, capsys):
    root = folder({"a.txt": columns(*(f"w{n}" for n in range(20)))})
    (train, dev, test), how = split(root / "a.txt")
    assert len(train) == 16 and (dev, test) == (["w17", "w19"], ["w6", "w16"])
    assert how == "by a fixed shuffle, with a tenth of the sentences each as dev and test"
    assert f"a.txt is split {how}: 16 train, 2 dev, 2 test sentences." in capsys.readouterr().err


def test_only_what_is_missing_comes_out_of_train(folder):
    root = folder({"a": columns(*"abcdefghij"), "b": columns("x")})
    for given_as, missing in ("dev", 2), ("test", 1):
        parts, _ = split(root / "a", **{given_as: root / "b"})
        assert (len(parts[0]), len(parts[missing]), parts[3 - missing]) == (9, 1, ["x"])


@given(st.lists(st.tuples(st.text("abc", min_size=1), st.integers(0, 60))), st.randoms())
def test_a_split_loses_nothing_shares_nothing_and_ignores_the_order(rows, random):
    sentences = [TaggedSentence([word], ["X"], document) for word, document in rows]
    parts, units = hold_out(sentences, 2)
    assert sorted(s.words for part in parts for s in part) == sorted(s.words for s in sentences)
    for key in [lambda s: s.words[0], lambda s: s.document][: 1 + (units == "documents")]:
        keys = [set(map(key, part)) for part in parts]
        assert sum(map(len, keys)) == len(set().union(*keys))
    if units == "sentences":
        random.shuffle(sentences)
        assert list(map(sorted, hold_out(sentences, 2)[0])) == list(map(sorted, parts))


def test_many_documents_are_kept_whole(folder):
    (train, dev, test), how = split(folder({f"{n}.txt": columns(f"d{n}", f"d{n}") for n in range(30)}))
    assert "of the documents" in how and [(len(p), len(set(p))) for p in (train, dev, test)] == [
        (48, 24),
        (6, 3),
        (6, 3),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ("train.txt", "valid.txt", "test.txt"),
        ("eng.train", "eng.testa", "eng.testb"),
        ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
        ("train/test_1.txt", "development/a/1.txt", "test/latest.txt"),
    ],
)
def test_a_folder_is_split_by_its_names(folder, names):
    root = folder(
        {**{name: columns(word) for name, word in zip(names, "abc", strict=True)}, "README.md": "Hello"}
    )
    assert split(root) == ([["a"], ["b"], ["c"]], "by the names of its files")


def test_a_file_given_as_dev_is_not_trained_on(folder):
    root = folder({"train.txt": columns("a"), "dev.txt": columns("b"), "test.txt": columns("c")})
    assert split(root, root / "dev.txt")[0] == [["a"], ["b"], ["c"]]
    (root / "train.txt").rename(root / "more.txt")
    assert split(root, root / "dev.txt", root / "test.txt")[0] == [["a"], ["b"], ["c"]]


def test_one_odd_file_is_read_as_the_others_are(folder):
    usual, odd = "a NN B-NP O\nb NN I-NP B-LOC\n\n" * 2, "Oh UH B-INTJ B-PER\n"
    root = folder({"train": usual, "dev": odd, "test": usual})
    assert user_splits(Wanted("chunk"), [str(root), None, None])[0].dev[0].tags == ["B-INTJ"]
    usual, odd = (f"1\ta\t_\t_\t_\t_\t_\t_\t_\t{misc}\n" for misc in ("Entity=(1)", "_"))
    root = folder({"train": usual, "dev": odd, "test": usual})
    assert user_splits(Wanted("mention"), [str(root), None, None])[0].dev[0].tags == ["O"]


def test_the_treebank_is_split_by_section_and_read_once(folder):
    files = {f"mrg/WSJ_{n:02}01.MRG": f"((NP (CD {n})))" for n in (0, 18, 19, 21, 22, 24)}
    parts, how = split(folder({**files, "pos/wsj_0001.pos": "0/CD", "raw/wsj_0001": "0"}))
    assert parts == [["0", "18"], ["19", "21"], ["22", "24"]] and "sections 0-18, 19-21 and 22-24" in how


@pytest.mark.parametrize(
    ("files", "task", "message"),
    [
        ({"a": columns("a", "b", "a")}, "pos", "too few different sentences to spare some as dev and test"),
        ({"train": columns("a"), "test": columns("b"), "more": columns("c")}, "pos", "more lies among files"),
        ({"english/a.gold_conll": "", "chinese/a.gold_conll": ""}, "pos", "holds chinese and english"),
        ({"a": "a O\n\nb O\n\nc O\n"}, "ner", "hold no span"),
        ({"a": "a B-X\nb O\n"}, "pos", "plainly the tags of task=pos: .*spans, .* are not taken"),
    ],
)
def test_data_that_cannot_serve_is_refused(folder, files, task, message):
    with pytest.raises(EmbedlabError, match=message):
        split(folder(files), task=task)


def test_splits_that_do_not_belong_together_get_a_warning(source, capsys):
    train, other = source("a DT\nb NN\n", "train").path, source("c DET\nd NN\n", "other").path
    split(train, other, train)
    assert capsys.readouterr().err.splitlines()[-2:] == [
        f"Warning: 50% of the tags in {other} are not in the training data, and count as errors.",
        f"Warning: 100% of the sentences in {train} are in the training data too.",
    ]


def test_a_file_that_was_probably_misread_gets_a_warning(source, capsys):
    path = source("".join(f"{number % 200}x w{number}\n" for number in range(400))).path
    split(path, path, path)
    said = capsys.readouterr().err
    assert "no sentence breaks" in said and "more different tags than words" in said


def test_a_tag_seen_only_in_test_is_an_error_in_the_score(folder):
    root = folder(
        {
            "train": "sea0 A\nfarm0 B\n\n" * 50,
            "dev": "sea0 A\n",
            "test": "sea0 A\nfarm0 B\nsea0 NEW\nfarm0 B\n",
        }
    )
    vectors = Embedding([TOPICS[0][0], TOPICS[1][0]], np.eye(2))
    result = Workbench(store=root / ".store", threads=1, tagger={"batch_size": 8}).evaluate(
        vectors, "pos", train=root
    )
    assert (result.score, result.details["labels"]["NEW"]) == (75, {"f1": 0, "gold": 1})
    assert result.details["split"] == "by the names of its files"


def test_span_types_that_differ_only_in_case_are_one(folder, capsys):
    sentences = (f"w{n} {'B-per' if n < 3 else 'B-PER'}\nx I-Per\ny O\n" for n in range(20))
    splits, _ = user_splits(Wanted("ner"), [str(folder({"a.txt": "\n".join(sentences)})), None, None])
    assert {tag for part in splits for sentence in part for tag in sentence.tags} == {"B-Per", "I-Per", "O"}
    assert "'PER is Per', 'per is Per'" in capsys.readouterr().err
