"""Recognising what embedlab 0.1.0 wrote. It kept no record, so content and neighbouring files must tell.

This describes that release, and does not follow later changes to the formats.
"""

import csv
import gzip
import html
import io
import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

_TOGETHER = 600  # seconds between files that were written together, allowing for a slow copy of the folder
_RESULT_KEYS = set(
    "format embedding combination task dataset seed metric score ci95 coverage details sources settings "
    "provenance credit model_labelled key sweep overrides inputs".split()
)
_HEADERS = {
    "metrics.csv": "curve,step,name,value",
    "tables.csv": "name,embedding,combination,task,dataset,variant,metric,score,ci95_low,ci95_high,sd,runs,"
    "failed,coverage,place,below_best,gain,gain_significant,dim,train_seconds",
    "comparisons.csv": "task,dataset,variant,first,second,difference,ci95_low,ci95_high,items,p,p_holm",
}
_MARKUP = r"\\(begin|end|usepackage)\{\w+\}(\{lr+\})?|\\char34|\\[a-z]+|</?ins>"
_FIXED_WORDS = "embedding embeddings dim coverage sd single combined"


def wrote(path: Path) -> bool:
    test = next((test for name, test in _TESTS.items() if re.fullmatch(name, path.name)), None)
    try:
        return bool(test and test(path))
    except (OSError, EOFError, ValueError, LookupError, TypeError, csv.Error, zlib.error):
        return False


def _text(path: Path) -> str:
    return path.read_text("utf-8")


def _is_with(path: Path, neighbour: Path) -> bool:
    """One that is much newer has been edited."""
    return wrote(neighbour) and path.stat().st_mtime < neighbour.stat().st_mtime + _TOGETHER


def _json(path: Path) -> Any:
    if json.dumps(value := json.loads(text := _text(path)), indent=2) + "\n" != text:
        raise ValueError
    return value


def _evidence(path: Path) -> str:
    """The key of its result, which is never empty."""
    value = json.loads(gzip.decompress(path.read_bytes()))
    return str(value["key"]) if set(value) == {"format", "key", "outcomes", "curves", "vectors"} else ""


def _result(path: Path) -> bool:
    value, evidence = _json(path), path.with_suffix(".evidence.json.gz")
    return set(value) <= _RESULT_KEYS and _is_with(path, evidence) and value["key"] == _evidence(evidence)


def _predictions(path: Path) -> bool:
    rows = [line.split(" ") for line in _text(path).split("\n") if line]
    result = path.with_name("result.json")
    return (
        _is_with(path, result)
        and {len(row) for row in rows} == {3}
        and len(rows) == _json(result)["details"]["tokens"]
    )


def _hydra(path: Path) -> bool:
    return "_target_: embedlab.cli.sweep.Claim\n" in _text(path) and _has_no_comment(path)


def _has_no_comment(path: Path) -> bool:
    return not re.search(r"(?m)^ *#", _text(path))


def _table(path: Path) -> bool:
    header, *rows = csv.reader(io.StringIO(_text(path)))
    return (
        ",".join(header) == _HEADERS[path.name]
        and all(len(row) == len(header) for row in rows)
        and (path.name == "metrics.csv" or _is_with(path, path.with_name("report.html")))
    )


def _page(path: Path) -> bool:
    ending = r"<footer>Made by embedlab [^<]*</footer>\s*</body>\s*</html>\s*\Z"
    return _text(path).startswith("<!doctype html>") and bool(re.search(ending, _text(path)))


def _document(path: Path) -> bool:
    """tables.md and tables.tex say nothing that the page or the other one does not."""
    text, page = _text(path), path.with_name("report.html")
    if path.suffix == ".tex":
        heading, _, text = text.partition("\n")
        fits = heading.startswith(r"% Needs \usepackage{booktabs}, and") and text.endswith("\\end{table}\n")
    else:
        fits = "\n| embedding | dim | " in text
    other = path.with_suffix(".md" if path.suffix == ".tex" else ".tex")
    known = _words(f"{_FIXED_WORDS} {_text(page)} {_text(other) if other.exists() else ''}")
    return fits and _is_with(path, page) and _words(text) <= known


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+(?:\.\d+)?", html.unescape(re.sub(_MARKUP, " ", text)).casefold()))


def _search_export(path: Path) -> bool:
    with path.open("rb") as file:
        fits = re.fullmatch(rb"\d+ \d+\n", file.readline(50))
    return bool(fits) and any(wrote(path.parent / name) for name in ("multirun.yaml", ".hydra/hydra.yaml"))


_TESTS: dict[str, Callable[[Path], object]] = {
    r"(result|floor|source\d+|trained)\.json": _result,
    r".*\.evidence\.json\.gz": _evidence,
    r"predictions\.conll": _predictions,
    r"failure\.json": lambda path: set(_json(path)) == {"format", "sweep", "overrides", "cause", "cell"},
    r"sweep\.json": lambda path: set(_json(path)) == {"format", "sweep", "arguments"},
    r"traceback\.txt": lambda path: re.search(r'embedlab.cli.hydra_app\.py", line \d+, in _att', _text(path)),
    r"(hydra|multirun)\.yaml": _hydra,
    r"(config|overrides)\.yaml": lambda path: (
        _is_with(path, path.with_name("hydra.yaml")) and _has_no_comment(path)
    ),
    r"(metrics|tables|comparisons)\.csv": _table,
    r"report\.html": _page,
    r"tables\.(md|tex)": _document,
    r"auto-[0-9a-f]{6}\.bin": _search_export,
    r"vectors\.safetensors": lambda path: any(path.parent.glob("*run-*/run-*.wandb")),
}
