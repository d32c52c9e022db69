"""A result together with its evidence: the outcomes and curves that are kept in a file beside it."""

import gzip
import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from embedlab.errors import NewerFormatError
from embedlab.results.job_files import EVIDENCE, write
from embedlab.results.result import Result
from embedlab.system import progress
from embedlab.system.runtime import Point
from embedlab.tasks.outcomes import Outcomes

FORMAT = 1
CURVES = "curves.json"  # in an entry of the store


@dataclass(frozen=True, eq=False)
class Run:
    """A result, with what a report needs beyond it for paired tests, plots and neighbours."""

    result: Result
    outcomes: Outcomes | None = None
    curves: dict[str, list[Point]] = field(default_factory=dict)  # of the vectors, and of the tagger
    vectors: Path | None = None  # the folder of the vectors' entry in the store
    files: tuple[Path, ...] = ()  # in the store, to be copied beside the result
    score: Path | None = None  # the folder of the score's entry

    @property
    def failed(self) -> bool:
        return bool(self.result.details.get("failed"))

    def write(self, path: Path) -> None:
        """Write the result to `path`, and its evidence beside it."""
        record = {
            "format": FORMAT,
            "key": self.result.key,
            "outcomes": self.outcomes.plain() if self.outcomes else None,
            "curves": self.curves,
            "vectors": str(self.vectors.absolute()) if self.vectors else None,
        }
        evidence = json.dumps(record, separators=(",", ":")).encode()
        write(path.with_suffix(EVIDENCE), gzip.compress(evidence, 6, mtime=0))
        write(path, self.result.to_json())

    @classmethod
    def read(cls, path: Path) -> "Run":
        """The run of a result file. If the evidence is missing or damaged, the run has its result alone."""
        result = Result.read(path)
        beside = path.with_suffix(EVIDENCE)
        try:
            record = json.loads(gzip.decompress(beside.read_bytes()))
            if record["format"] > FORMAT:
                raise NewerFormatError(beside)
            if record["key"] == result.key:
                outcomes = Outcomes.from_plain(record["outcomes"]) if record["outcomes"] else None
                vectors = Path(record["vectors"]) if record["vectors"] else None
                return cls(result, outcomes, record["curves"], vectors)
        except FileNotFoundError:
            return cls(result)
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
            pass
        progress.warn(f"{beside} is damaged or of another result, and is passed over.")
        return cls(result)
