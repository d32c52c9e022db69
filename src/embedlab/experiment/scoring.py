"""A score's entry in the store: what shapes it, building it, and reading it back."""

import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from embedlab.datasets.splits import Splits
from embedlab.experiment.inputs import TaskData
from embedlab.experiment.recipes import Part
from embedlab.files import read_json, write_text
from embedlab.results.runs import CURVES, Run
from embedlab.runtime import Runtime
from embedlab.search.tuning import best_settings
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.vectors import open_embedding
from embedlab.tasks.base import Score
from embedlab.tasks.outcomes import Outcomes
from embedlab.tasks.tagging.overlap import shared_sentences

REVISION = 1
_OUTCOMES = "outcomes.json"


@dataclass(frozen=True)
class Scoring:
    task: Part
    data: TaskData
    vectors: Entry

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {
            "vectors": self.vectors.metadata["digest"],
            "data": fingerprint(self.data.items),
            **self.task.identity(),
        }

    def make(self, folder: Path, runtime: Runtime) -> dict[str, Any]:
        kind, items, embedding = self.task.load(), self.data.items, open_embedding(self.vectors)
        settings, tuning = self.task.settings, {}
        if self.task.grid:
            settings, tuning["tuning"] = best_settings(
                self.task, lambda trial: kind(items, **trial).dev_score(embedding, runtime.untracked())
            )
        score = dict(vars(_finite(kind(items, **settings).evaluate(embedding, runtime))))
        score["details"] |= tuning
        if outcomes := score.pop("outcomes"):
            write_text(folder / _OUTCOMES, json.dumps(outcomes.plain(), separators=(",", ":")))
        for name, content in score.pop("kept").items():
            (folder / name).write_bytes(content)
        for name, text in (files := score.pop("files")).items():
            write_text(folder / name, text)
        return {
            "name": self.task.name,
            "embedding": self.vectors.metadata["name"],
            "score": score,
            "outputs": list(files),
            "revision": REVISION,
        }

    def is_outdated(self, entry: Entry) -> bool:
        """Entries without a revision found words by Unicode's case folding, and gave no cause for no score.

        Nearly all of them are right, so they keep their keys, and only those that it changes are built again.
        """
        if "revision" in entry.metadata:
            return False
        items = self.data.items
        rows = (s.words for part in items for s in part) if isinstance(items, Splits) else items
        words = list({word for row in rows for word in row if isinstance(word, str)})
        embedding = open_embedding(self.vectors)
        before = {word.casefold(): row for row, word in reversed(list(enumerate(embedding.words)))}
        changed = [before.get(word.casefold(), -1) for word in words] != embedding.rows(
            words, fold=True
        ).tolist()
        return changed or entry.metadata["score"]["score"] is None

    def filled_in(self, run: Run, entry: Entry) -> Run:
        """The run, which knows only its vectors so far, with the entry's score."""
        data, score, path = self.data, entry.metadata["score"], entry.folder / _OUTCOMES
        outcomes = Outcomes.from_plain(read_json(path)) if path.exists() else None
        details = score["details"] | data.details
        if isinstance(data.items, Splits):  # outside the entry, so that one of any release gets it
            details["shared_sentences"] = shared_sentences(data.items, outcomes)
        if left_out := getattr(data.items, "left_out", 0):
            details["left_out_documents"] = left_out
        protocol = fingerprint([self.identity[key] for key in ("data", "class", "version")])
        result = replace(
            run.result,
            **score | {"details": details},
            credit=data.credit,
            model_labelled=data.model_labelled,
            key=entry.key,
            inputs={**run.result.inputs, "data": protocol},
        )
        return replace(
            run,
            result=result,
            outcomes=outcomes,
            curves=run.curves | read_json(entry.folder / CURVES),
            files=tuple(entry.folder / name for name in entry.metadata["outputs"]),
            score=entry.folder,
        )


def _finite(score: Score) -> Score:
    if score.score is not None and not math.isfinite(score.score):
        details = {**score.details, "reason": f"the task's {score.metric} came to {score.score}"}
        return replace(score, score=None, ci95=None, details=details, outcomes=None)
    return score if all(map(math.isfinite, score.ci95 or ())) else replace(score, ci95=None)
