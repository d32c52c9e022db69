"""Analogies by exact match, ignoring case. Questions with an unknown word are left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from embedlab.embedding import Embedding
from embedlab.formats.benchmarks import Question, read_questions
from embedlab.matrices import Matrix, unit_rows
from embedlab.settings import COUNT, Rule, one_of
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin, Score, side_by_side
from embedlab.tasks.benchmark import WordBenchmark
from embedlab.tasks.families import ANALOGY
from embedlab.tasks.intervals import at_least_wilson, estimate
from embedlab.tasks.outcomes import Mask, Questions

_BLOCK = 1 << 14  # candidates at a time
_EPSILON = 1e-3  # under 3CosMul's fraction, as its authors have it

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Analogy(WordBenchmark):
    """The share of questions "a is to b as c is to ?" that the nearest word answers."""

    store_id = "embedlab.tasks.analogy.Analogy"
    version = 2
    key_defaults: ClassVar[Mapping[str, Any]] = {"method": "add"}
    rules: ClassVar[Mapping[str, Rule]] = {"candidates": COUNT, "method": one_of("add", "mul")}
    section = ANALOGY.section
    family = ANALOGY.title
    kinds = ("analogy",)
    layout_rules: ClassVar[Mapping[str, Rule]] = {}

    questions: Sequence[Question]
    candidates: int = 300_000  # only this many of the most frequent words count as known
    method: str = "add"  # 3CosAdd, or mul for 3CosMul (Levy and Goldberg, 2014)

    @classmethod
    def read(cls, origin: Origin) -> list[Question]:
        return read_questions(origin.source())

    @property
    def words(self) -> list[str]:
        """The four words of each question in turn."""
        return [word for question in self.questions for word in question[:4]]

    def outcomes(self, embedding: Embedding) -> Questions:
        rows = embedding.rows(self.words, fold=True).reshape(-1, 4)
        known = ((rows >= 0) & (rows < self.candidates)).all(axis=1)
        folded = embedding.rows(embedding.words[: self.candidates], fold=True)
        right = np.full(len(rows), np.nan)
        answers = _answer(embedding.vectors[: self.candidates], folded, rows[known, :3], self.method)
        right[known] = answers == rows[known, 3]
        numbers: dict[frozenset[str], int] = {}
        pairs = [
            numbers.setdefault(frozenset(map(str.casefold, pair)), len(numbers))
            for question in self.questions
            for pair in (question[:2], question[2:4])
        ]
        return Questions(np.reshape(pairs, (-1, 2)), right)

    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        outcomes = self.outcomes(embedding)
        details = _summary(outcomes, np.ones(len(self.questions), bool))
        score, interval, coverage = (details.pop(key) for key in ("score", "ci95", "coverage"))
        details["candidates"] = min(len(embedding), self.candidates)
        sections = np.array([question.section for question in self.questions])
        syntactic = np.strings.startswith(sections, "gram")  # how Google's set names them
        if syntactic.any() and not syntactic.all():
            details["semantic"] = _summary(outcomes, ~syntactic)
            details["syntactic"] = _summary(outcomes, syntactic)
        details["sections"] = {
            name: _summary(outcomes, sections == name) for name in dict.fromkeys(sections.tolist()) if name
        }
        if score is None:
            details["reason"] = f"each of the {len(sections):,} questions has a word that the embedding lacks"
            details["reason"] += side_by_side(embedding, self.words)
        return Score("accuracy", score, interval, coverage, details, outcomes)


def _summary(outcomes: Questions, chosen: Mask) -> dict[str, Any]:
    """The score and the counts of the chosen questions, as details of a result."""
    asked = chosen & outcomes.covered
    questions = int(chosen.sum())
    covered = int(asked.sum())
    correct = int(outcomes.right[asked].sum())
    return {
        "score": 100 * correct / covered if covered else None,
        "ci95": at_least_wilson(estimate(outcomes, asked).interval, correct, covered) if covered else None,
        "coverage": covered / questions,
        "questions": questions,
        "covered": covered,
        "correct": correct,
    }


def _answer(vectors: Matrix, folded: Rows, questions: Rows, method: str) -> Rows:
    """For each (a, b, c), the folded row of the word nearest b - a + c that is no variant of those three.

    3CosMul is such a sum too, of the logs of cosines that are moved to lie between 0 and 1. Questions reuse
    few words, so one product gives every cosine that any of them needs.
    """
    words, places = np.unique(questions, return_inverse=True)
    asked = unit_rows(vectors[words])
    triples = places.reshape(-1, 3).tolist()
    best = np.full(len(questions), -np.inf, np.float32)
    answers = np.full(len(questions), -1)
    for start in range(0, len(vectors), _BLOCK):
        cosines = asked @ unit_rows(vectors[start : start + _BLOCK]).T
        plus, minus = _terms(cosines, method)
        barred = words[:, None] == folded[start : start + _BLOCK]
        plus[barred] = minus[barred] = -np.inf
        offset, scores = np.empty((2, plus.shape[1]), np.float32)
        pair = None
        for index, (a, b, c) in enumerate(triples):
            if pair != (a, b):
                pair = a, b
                np.add(plus[b], minus[a], out=offset)
            top = np.add(offset, plus[c], out=scores).argmax()
            if scores[top] > best[index]:
                best[index], answers[index] = scores[top], folded[start + top]
    return answers


def _terms(cosines: Matrix, method: str) -> tuple[Matrix, Matrix]:
    """What a word adds to each candidate's score as b or c of a question, and what it adds as a."""
    if method == "add":
        return cosines, -cosines
    shifted = ((1 + cosines) / 2).clip(min=1e-30)
    return np.log(shifted), -np.log(shifted + _EPSILON)
