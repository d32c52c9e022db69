import numpy as np
import pytest

from embedlab import Embedding, Workbench
from embedlab.datasets.splits import Splits
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.report import leakage, terminal
from embedlab.report.write import write_report
from embedlab.results.sweeps import SweepResults
from embedlab.tasks.outcomes import Sentences
from embedlab.tasks.tagging.overlap import shared_sentences
from tests.conftest import TOPICS
from tests.made_up import scored, standings, tagged


def split(*texts):
    return [TaggedSentence(text.split(), ["X"] * len(text.split())) for text in texts]


def test_they_are_counted_for_each_two_splits():
    splits = Splits(split("a b", "c"), split("c", "d e f"), split("a b", "a b", "c", "d e f", "g h"))
    counts = np.array([[2, 2, 2], [2, 2, 2], [1, 1, 1], [3, 3, 3], [1, 2, 2]])
    assert shared_sentences(splits, Sentences(counts)) == {
        **{"dev_in_train": 1, "test_in_train": 3, "test_in_dev": 2, "test_in_either": 4},
        **{"dev_share": 0.25, "test_share": 0.8, "score_without": 50},
    }


def leaky(name, count, right=900):
    """Of 1,000 test sentences, of which the first are right, the first `count` are in train."""
    test, outcomes = split(*map(str, range(1000))), tagged(right, 1000 - right)
    shared = shared_sentences(Splits(test[:count], split("dev"), test), outcomes)
    return scored(name, outcomes, details={"tagger": {}, "shared_sentences": shared})


@pytest.mark.parametrize(("count", "right", "said"), [(0, 900, 0), (40, 900, 0), (40, 500, 1), (50, 999, 1)])
def test_a_note_needs_a_twentieth_of_the_test_data_or_half_the_margin(count, right, said):
    assert len(list(leakage.notes([leaky("a", count, right).result]))) == said


def test_a_report_says_it_once_for_all_rows(tmp_path, capsys):
    runs = [leaky("a", 500), leaky("b", 500, 800)]
    write_report(SweepResults(runs), standings(*runs), tmp_path)
    terminal.print_standings(standings(*runs))
    note = (
        "pos (set): 500 test sentences are also in train, with 50% of the test tokens, so scores may be too "
        "high. Without them, scores change by -20.0 to -10.0."
    )
    texts = [(tmp_path / name).read_text() for name in ("report.html", "tables.md")]
    assert [" ".join(text.split()).count(note) for text in (*texts, capsys.readouterr().out)] == [1] * 3


@pytest.mark.slow
def test_a_score_from_the_store_has_the_counts_though_its_entry_has_none(tmp_path, topic_tags, capsys):
    bench, train = Workbench(store=tmp_path, threads=1, tagger={"epochs": 1}), topic_tags[0]
    vectors = Embedding(np.ravel(TOPICS).tolist(), np.eye(40))
    first, again = (bench.evaluate(vectors, "ner", train=train, dev=train, test=train) for _ in range(2))
    assert first == again and again.details["shared_sentences"]["test_in_train"] == 200
    assert "shared_sentences" not in (tmp_path / "score" / again.key / "manifest.json").read_text()
    terminal.print_result(again)
    said = capsys.readouterr().out
    assert "with 100% of the test spans" in said and "200 dev sentences are also in train" in said
