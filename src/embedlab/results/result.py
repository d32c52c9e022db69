"""result.json, the record of one evaluation. Tables are made from these files, and W&B mirrors them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from embedlab.effort import CLASSIC
from embedlab.errors import EmbedlabError, NewerFormatError
from embedlab.results.migrations import upgraded
from embedlab.system.files import as_json, read_json

FORMAT = 1
BASELINE_ROLE, TEACHER_ROLE = "baseline", "ceiling"  # as results record a row that has no word vectors


@dataclass(frozen=True, repr=False)
class Result:
    """The score of one embedding on one task, with all that shaped it. The fields are result.json's keys."""

    embedding: str
    combination: str
    task: str
    dataset: str
    seed: int
    metric: str
    score: float | None
    ci95: list[float] | None
    coverage: float
    details: dict[str, Any]
    sources: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # all that shapes the score, except for seeds
    provenance: dict[str, Any] = field(default_factory=dict)  # of the vectors
    credit: str | None = None  # of the data set
    model_labelled: bool = False
    key: str = ""  # of the score in the store
    sweep: str = ""
    overrides: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)  # hashes of the `corpus` and of the task's `data`
    family: str = ""  # the title of the task's family
    warnings: list[str] = field(default_factory=list)  # that the vectors are bad
    export: list[str] = field(default_factory=list)  # the arguments of `embedlab export` for these vectors
    save: list[str] = field(default_factory=list)  # those of `embedlab evaluate` that save the predictor

    def __repr__(self) -> str:
        shown = ("embedding", "task", "dataset", "metric", "score", "ci95", "coverage")
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @property
    def effort(self) -> str:
        """The setting `effort`. A result that does not record it had the classic settings."""
        return str(self.settings.get("effort", CLASSIC))

    @property
    def unknown(self) -> str:
        """The setting `unknown`. In a result that does not record it, unseen words were zeros."""
        return str(self.settings.get("unknown", "zero"))

    @property
    def is_lexical(self) -> bool:
        """Whether the embedding was scored together with its task's baseline, by `lexical=true`."""
        return bool(self.settings.get("lexical"))

    @property
    def dev_margin(self) -> float:
        """The points by which another row must beat it on dev: a baseline's standard error, if it has one."""
        is_baseline = self.provenance.get("role") == BASELINE_ROLE
        return float(self.details.get("dev_error", 0)) if is_baseline else 0.0

    def to_json(self) -> str:
        return as_json({"format": FORMAT, **asdict(self)})

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Result":
        """The result in a parsed JSON object, which any release may have written."""
        record = upgraded(record)
        return cls(**{key.name: record[key.name] for key in fields(cls) if key.name in record})

    @classmethod
    def read(cls, path: Path) -> "Result":
        try:
            record = read_json(path)
            if record["format"] > FORMAT:
                raise NewerFormatError(path)
            return cls.from_record(record)
        except (ValueError, KeyError, TypeError) as error:
            raise EmbedlabError(f"{path} is not a whole result file ({error}).") from error
