"""How many of a task's dev and test texts a corpus holds."""

from typing import NamedTuple

from embedlab.results.result import Result

_OF_A_PART = 0.05  # fewer are short texts that any corpus of the field has, and cannot move a score


class Exposure(NamedTuple):
    dev: int
    dev_texts: int
    test: int
    test_texts: int

    @classmethod
    def of(cls, result: Result) -> "Exposure | None":
        """That of the corpus which the result's vectors were trained on, if it holds any that matter."""
        return cls(**result.details["in_corpus"]) if "in_corpus" in result.details else None

    @property
    def of_dev_matters(self) -> bool:
        return self.dev > _OF_A_PART * self.dev_texts

    @property
    def of_test_matters(self) -> bool:
        return self.test > _OF_A_PART * self.test_texts

    def __str__(self) -> str:
        test = f"{self.test:,} of the {self.test_texts:,} test texts"
        return f"{test} and {self.dev:,} of the {self.dev_texts:,} dev texts" if self.dev_texts else test
