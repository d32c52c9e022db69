"""How many of a task's dev and test texts a corpus holds."""

from typing import NamedTuple

from embedlab.results.result import Result

# Any corpus of the field has a few short texts of dev or of test, and so few cannot move a score.
_HARMLESS_SHARE = 0.05


class Exposure(NamedTuple):
    """The corpus holds `dev` of the `dev_texts`, and `test` of the `test_texts`."""

    dev: int
    dev_texts: int
    test: int
    test_texts: int

    @classmethod
    def of(cls, result: Result) -> "Exposure | None":
        """The exposure of the corpus that the result's vectors were trained on, or None if harmless."""
        return cls(**result.details["in_corpus"]) if "in_corpus" in result.details else None

    @property
    def of_dev_matters(self) -> bool:
        return self.dev > _HARMLESS_SHARE * self.dev_texts

    @property
    def of_test_matters(self) -> bool:
        return self.test > _HARMLESS_SHARE * self.test_texts

    def __str__(self) -> str:
        test = f"{self.test:,} of the {self.test_texts:,} test texts"
        return f"{test} and {self.dev:,} of the {self.dev_texts:,} dev texts" if self.dev_texts else test
