"""Of a store from before a correction, the scores that it changes are built again, and only those.

`stores/corrected` was written by commit 99493ec, through `ask`. Never write it anew.
"""

import shutil
from pathlib import Path

import pytest

from embedlab import Workbench
from embedlab.store.entries import Store
from embedlab.store.inventory import inventory

CASES = Path(__file__).parents[1] / "cases/texts"


def ask(store):
    """The result of each request, or the words of the vectors that it trains."""
    bench = Workbench(store=store, hold_out=False, threads=1, teacher=CASES / "teacher-prompts/teacher")
    french = bench.load(CASES / "elision/fr.vec")
    results = {
        "hindi": bench.evaluate("bm25", "retrieval", path=CASES / "hindi-search", stemmer=None),
        "itself": bench.evaluate("tfidf", "retrieval", path=CASES / "query-in-corpus"),
        "prompts": bench.evaluate("teacher", "retrieval", path=CASES / "teacher-prompts/beir"),
        "labels": bench.evaluate("tfidf", "classify", train=CASES / "label-case.csv"),
        "sound": bench.evaluate(french, "retrieval", path=CASES / "elision/beir"),
    }
    for name, text in {"private": "write to a@b.com or call me", "plain": "write to me or call me"}.items():
        trained = Workbench([text.split()], store=store, dim=2, threads=1).train("random")
        results[name] = trained.words
    return results


@pytest.mark.slow
def test_what_was_wrong_is_not_served_and_every_old_entry_still_opens(tmp_path):
    store = Store(shutil.copytree(CASES.parents[1] / "stores/corrected", tmp_path / "store"))
    old = {item.key: store.open(item.paths[0]) for item in inventory(store)}
    before = sorted(
        round(entry.metadata["score"]["score"]) for entry in old.values() if "score" in entry.metadata
    )
    assert before == [63, 63, 67, 67, 100]

    found = ask(store.root)
    for name in "hindi", "itself", "prompts", "labels", "sound":
        assert found[name].score == 100 and found[name].key not in old, name
    assert "a@b.com" not in found["private"]
    new = [item.kind for item in inventory(store) if item.key not in old]
    assert new == ["corpus", "embedding", *["score"] * 5]  # of the two corpora, only the private one
    assert all(store.open(entry.folder) == entry for entry in old.values())
