"""A result with what a report needs beyond it, which lies in a file beside the result's own."""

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
    result: Result
    outcomes: Outcomes | None = None
    curves: dict[str, list[Point]] = field(default_factory=dict)  # of the vectors, and of the tagger
    vectors: Path | None = None  # their entry in the store
    files: tuple[Path, ...] = ()  # in the store, to be copied beside the result
    score: Path | None = None  # its entry there

    @property
    def failed(self) -> bool:
        return bool(self.result.details.get("failed"))

    def write(self, path: Path) -> None:
        record = {
            "format": FORMAT,
            "key": self.result.key,
            "outcomes": self.outcomes and self.outcomes.plain(),
            "curves": self.curves,
            "vectors": self.vectors and str(self.vectors.absolute()),
        }
        evidence = json.dumps(record, separators=(",", ":")).encode()
        write(path.with_suffix(EVIDENCE), gzip.compress(evidence, 6, mtime=0))
        write(path, self.result.to_json())

    @classmethod
    def read(cls, path: Path) -> "Run":
        """A result whose evidence is missing or damaged still has its score."""
        result, beside = Result.read(path), path.with_suffix(EVIDENCE)
        try:
            record = json.loads(gzip.decompress(beside.read_bytes()))
            if record["format"] > FORMAT:
                raise NewerFormatError(beside)
            if record["key"] == result.key:
                outcomes = record["outcomes"] and Outcomes.from_plain(record["outcomes"])
                return cls(result, outcomes, record["curves"], record["vectors"] and Path(record["vectors"]))
        except FileNotFoundError:
            return cls(result)
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
            pass
        progress.warn(f"{beside} is damaged or of another result, and is passed over.")
        return cls(result)
