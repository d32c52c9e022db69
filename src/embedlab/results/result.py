"""result.json, the record of one evaluation. Tables are made from these files, and W&B mirrors them."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from embedlab.errors import EmbedlabError, NewerFormatError
from embedlab.system.files import as_json, read_json, write_text

FORMAT = 1
BASELINE, CEILING = "baseline", "ceiling"  # the `role`, in its provenance, of a row without word vectors


@dataclass(frozen=True, repr=False)
class Result:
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
    settings: dict[str, Any] = field(default_factory=dict)  # all that shapes the score, but for seeds
    provenance: dict[str, Any] = field(default_factory=dict)  # of the vectors
    credit: str | None = None  # of the data set
    model_labelled: bool = False
    key: str = ""  # of the score in the store
    sweep: str = ""
    overrides: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)  # hashes of the `corpus` and of the task's `data`
    family: str = ""  # of the task: the title of its table
    warnings: list[str] = field(default_factory=list)  # that the vectors are bad
    export: list[str] = field(default_factory=list)  # the arguments of `embedlab export` for these vectors

    def __post_init__(self) -> None:
        if self.task and not self.family:  # the first release did not record it
            earlier = "Tagging" if "tagger" in self.details else "Analogy" if self.task == "analogy" else ""
            object.__setattr__(self, "family", earlier or "Similarity")

    def __repr__(self) -> str:
        shown = ("embedding", "task", "dataset", "metric", "score", "ci95", "coverage")
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def to_json(self) -> str:
        return as_json({"format": FORMAT, **asdict(self)})

    def write(self, path: Path) -> None:
        write_text(path, self.to_json())

    @classmethod
    def read(cls, path: Path) -> "Result":
        try:
            record = read_json(path)
            if record["format"] > FORMAT:
                raise NewerFormatError(path)
            return cls(**{key.name: record[key.name] for key in fields(cls) if key.name in record})
        except (ValueError, KeyError, TypeError) as error:
            raise EmbedlabError(f"{path} is not a whole result file ({error}).") from error
