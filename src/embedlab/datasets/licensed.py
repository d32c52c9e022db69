"""The restricted data sets. They are never downloaded: the user puts a licensed copy in `data_dir`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from embedlab.datasets.splits import WSJ_SECTIONS
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import files_below


@dataclass(frozen=True)
class Copy:
    """The user's copy of a data set.

    Each of its parts has patterns, and each pattern must match a path below `folder`, in upper or lower case.
    """

    folder: str
    wanted: str  # what the folder is to hold, for a message
    parts: tuple[dict[str, str], ...]  # what to call it if it is missing -> a regular expression
    keeps: Callable[[str], bool] = lambda name: True

    def files(self, data_dir: Path) -> list[list[Path]]:
        """The files of each part. Raises an error if any are missing."""
        require([self], data_dir)
        return [[path for paths in part.values() for path in paths] for part in self._found(data_dir)]

    def complaint(self, data_dir: Path) -> str | None:
        """A sentence on what the copy lacks, or None if it is complete."""
        found = {name: paths for part in self._found(data_dir) for name, paths in part.items()}
        missing = [name for name, paths in found.items() if not paths]
        lacks = f"; it lacks {', '.join(missing)}" if len(missing) < len(found) else ""
        return f"{data_dir / self.folder} is to hold {self.wanted}{lacks}" if missing else None

    def _found(self, data_dir: Path) -> list[dict[str, list[Path]]]:
        root = data_dir / self.folder
        paths = {path.relative_to(root).as_posix().lower(): path for path in files_below(root)}
        names = list(filter(self.keeps, paths))
        return [
            {
                label: [paths[name] for name in filter(re.compile(pattern).search, names)]
                for label, pattern in part.items()
            }
            for part in self.parts
        ]


def require(copies: Iterable[Copy], data_dir: Path) -> None:
    """Raise one error that names everything that the copies lack."""
    if complaints := list(dict.fromkeys(filter(None, (copy.complaint(data_dir) for copy in copies)))):
        raise EmbedlabError(
            "Licensed data is missing, and is never downloaded: put your copy in place, or set data_dir.\n"
            + "\n".join(f"  {complaint}" for complaint in complaints)
        )


_PACKED = r"(\.(gz|bz2|xz))?$"

GIGAWORD = Copy(
    "gigaword",
    "the parses of Annotated English Gigaword (LDC2012T21) as CoNLL-X or CoNLL-U, in files named *.conll*",
    ({"*.conll*": r"\.conll[^/]*$"},),
)
WSJ = Copy(
    "ptb",
    "sections 00 to 24 of the Penn Treebank (LDC99T42), as wsj_SSNN.mrg or wsj_SSNN.pos in any folders",
    tuple(
        {f"section {section:02}": rf"(^|/)wsj_{section:02}\d\d\.(mrg|pos){_PACKED}" for section in part}
        for part in WSJ_SECTIONS
    ),
)
CONLL2003 = Copy(
    "conll2003",
    "eng.train, eng.testa and eng.testb of CoNLL-2003, which are made from the Reuters corpus",
    tuple({f"eng.{name}": rf"^eng\.{name}{_PACKED}"} for name in ("train", "testa", "testb")),
)
ONTONOTES = Copy(
    "conll2012",
    "CoNLL-2012's folders train, development and test, with *gold_conll files of OntoNotes 5 (LDC2013T19)",
    tuple({name: rf"(^|/){name}/.*gold_conll{_PACKED}"} for name in ("train", "development", "test")),
    lambda name: not re.search(r"(^|/)(arabic|chinese)/", name),
)
