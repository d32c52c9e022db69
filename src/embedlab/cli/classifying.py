"""The files of `embedlab classify`: its input's rows go out again, each with a label and a confidence."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from embedlab.cli import outputs
from embedlab.config.job import Job
from embedlab.errors import EmbedlabError
from embedlab.formats import spreadsheet
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile
from embedlab.formats.texts.documents import file_names, is_one_text
from embedlab.formats.texts.new_rows import NewRow, RowReader
from embedlab.inference.steps import softmax
from embedlab.inference.texts.classifier import Classifier
from embedlab.system import progress

_OURS = "label", "confidence"
_ROWS_AT_A_TIME, _CHARACTERS_AT_A_TIME = 2_000, 2_000_000

Record = dict[str, Any]


def sources_of(job: Job) -> list[InputFile]:
    """The files to classify, or none where the classifier is only to be saved."""
    text = job.settings.text
    if not outputs.has_input(job, "classifier", text.path, "the texts to classify, as in text.path=new.csv"):
        return []
    return find_sources(job.new_text.paths[0], text.encoding, "text.encoding")


def write_labels(job: Job, classifier: Classifier, sources: Sequence[InputFile]) -> None:
    """Classify the rows, and write them to the file of `export` or else to standard output."""
    count = 0
    names: list[str] = []
    with outputs.opened(job) as file:
        for batch in _batches(_rows(job, classifier, sources)):
            records = _labelled(batch, classifier)
            if outputs.is_jsonl(job):
                lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            else:
                header = [] if names else [_names(records)]
                names = names or header[0]
                cells = [*header, *(_cells(record, names) for record in records)]
                lines = spreadsheet.as_csv(cells, outputs.separator(job))
            file.write(lines.encode(errors="replace"))
            count += len(records)
        if not count:
            raise EmbedlabError(f"{job.settings.text.path} is empty: there is nothing to classify.")
    path = job.settings.export.path
    progress.note(
        f"{path} holds {count:,} rows, model-labelled."
        if path
        else f"Classified {count:,} rows, model-labelled."
    )


def _rows(job: Job, classifier: Classifier, sources: Sequence[InputFile]) -> Iterator[NewRow]:
    """The rows of the files. In a folder, a file of plain text is one row, with its name."""
    text = job.settings.text
    reader = RowReader(text.format, text.field, classifier.columns)
    names = file_names(sources, job.new_text.paths[0])
    for place, source in enumerate(sources):
        if names and text.format == "auto" and is_one_text(source):
            yield NewRow("".join(source.blocks()), {"file": names[place]})
        else:
            yield from reader.rows(source)


def _batches(rows: Iterable[NewRow]) -> Iterator[list[NewRow]]:
    batch: list[NewRow] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row.text)
        if len(batch) == _ROWS_AT_A_TIME or size >= _CHARACTERS_AT_A_TIME:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _labelled(rows: Sequence[NewRow], classifier: Classifier) -> list[Record]:
    """The rows' values, and then ours. One of theirs that has a name of ours gets `input_` before it."""
    each = chain.from_iterable(map(softmax, classifier.logits(row.text for row in rows)))
    records = []
    for row, probabilities in zip(rows, each, strict=True):
        best = int(probabilities.argmax())
        theirs = {_free_name(name, row.values): value for name, value in row.values.items()}
        records.append(
            {**theirs, "label": classifier.labels[best], "confidence": round(float(probabilities[best]), 4)}
        )
    return records


def _free_name(name: str, taken: Record) -> str:
    if name not in _OURS:
        return name
    progress.once(f"The input has a column {name}, which is written as input_{name}.")
    while name in taken:
        name = f"input_{name}"
    return name


def _names(records: Sequence[Record]) -> list[str]:
    """The header for the first records."""
    return [*dict.fromkeys(name for record in records for name in record if name not in _OURS), *_OURS]


def _cells(record: Record, names: Sequence[str]) -> list[str]:
    if new := record.keys() - names:
        raise EmbedlabError(
            f"Only later rows have the column {min(new)!r}, which no header can hold: end export in .jsonl."
        )
    values = ("" if record.get(name) is None else record[name] for name in names)
    return [value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values]
