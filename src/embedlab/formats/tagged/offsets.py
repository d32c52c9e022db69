"""Raw texts with spans as character offsets, as doccano, Label Studio, Prodigy and spaCy have them.

A text is cut by the tokeniser that will cut new text too. A span that ends inside a token takes all of it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, compress, pairwise, repeat
from typing import Any, NamedTuple

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.json_records import accepted, is_of_label_studio, label_studio_values, read_json_records
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted
from embedlab.inference import tokeniser
from embedlab.inference.tokeniser import clean
from embedlab.system import progress

_SPANS = ("spans", "entities", "label", "labels", "annotations")
_STARTS, _ENDS = ("start", "start_offset", "start_char", "begin"), ("end", "end_offset", "end_char")
_LABELS = ("label", "labels", "type", "tag")


class _Span(NamedTuple):
    start: int
    end: int
    label: str
    text: str | None = None  # where the file repeats what the offsets point to


def spans_field(source: InputFile, records: Sequence[Any], wanted: Wanted) -> str | None:
    """The field in which the records have spans as offsets, or None if there is none."""
    fields = [
        name
        for record in map(_flat, records)
        for name, value in record.items()
        if isinstance(value, list) and value and _span(value[0])
    ]
    fields = list(dict.fromkeys(fields))
    if wanted.tag_column:
        return str(wanted.tag_column) if wanted.tag_column in fields else None
    fields = [name for name in fields if name in _SPANS] or [name for name in fields if name != "tokens"]
    if len(fields) > 1:
        raise EmbedlabError(f"{source} has spans in {' and '.join(fields)}: set task.tag_column to one.")
    return next(iter(fields), None)


def read_offsets(source: InputFile, wanted: Wanted, field: str) -> Tagged:
    """The sentences of the records, tagged with the spans in `field`. Each record is a document."""
    if not wanted.spans:
        raise EmbedlabError(f"{source} holds spans, and no tag for each word: use task=ner.")
    # The offsets count characters as they were saved, before accents are composed.
    records = [(line, _flat(record)) for line, record in read_json_records(replace(source, normalised=False))]
    answers = [(line, record.get("answer")) for line, record in records]
    records = list(compress(records, accepted(source, answers)))
    sentences: list[TaggedSentence] = []
    total = left_out = 0
    widened: list[int] = []  # the line of each such span
    for document, (line, record) in enumerate(records):
        if record.get("annotations", []) is None:
            left_out += 1
            continue
        text = _text(source, line, record, wanted)
        spans = [_checked(source, line, text, item) for item in record.get(field) or ()]
        found, off_edges = _tagged(text, spans, document)
        sentences += found
        widened.extend(repeat(line, off_edges))
        total += len(spans)
    if widened:
        progress.warn(
            f"{source}: {len(widened):,} of {total:,} spans do not fall on token edges, the first at line "
            f"{widened[0]}, and are widened to whole tokens."
        )
    if overlapping := sum(sentence.dropped for sentence in sentences):
        progress.warn(f"{source}: {overlapping:,} of {total:,} spans overlap a longer one, and are left out.")
    return Tagged(sentences, f"texts with spans as character offsets in {field!r}", left_out=left_out)


def _flat(record: Any) -> dict[str, Any]:
    """The record with its text and spans at the top. `annotations` is None if nobody has worked on it."""
    if isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict):  # spaCy's
        return {"text": record[0], **record[1]}
    if not isinstance(record, dict):
        return {}
    if not is_of_label_studio(record):
        return record
    values = label_studio_values(record)
    return {**record["data"], "annotations": values and [value for value in values if "start" in value]}


def _text(source: InputFile, line: int, record: dict[str, Any], wanted: Wanted) -> str:
    texts = {name: value for name, value in record.items() if isinstance(value, str)}
    name = wanted.word_column or (next(iter(texts)) if len(texts) == 1 else "text")
    if name not in texts:
        raise FormatError(
            source, line, f"the record has no text in {name!r}; task.word_column names its field"
        )
    return texts[str(name)]


def _span(item: Any) -> _Span | None:
    """The span of `[start, end, label]` or of a record with those three, or None for anything else."""
    if isinstance(item, dict):
        start, end, label = (
            next((item[key] for key in keys if key in item), None) for keys in (_STARTS, _ENDS, _LABELS)
        )
        if isinstance(label, list) and len(label) == 1:
            label = label[0]
        item = [start, end, label, item.get("text")]
    if not (isinstance(item, list) and len(item) in (3, 4) and type(item[2]) in (str, int) and item[2] != ""):
        return None
    if not all(str(offset).removesuffix(".0").isdecimal() for offset in item[:2]):
        return None
    quoted = item[3] if item[3:] and isinstance(item[3], str) else None
    return _Span(int(float(item[0])), int(float(item[1])), clean(str(item[2])).strip(), quoted)


def _checked(source: InputFile, line: int, text: str, item: Any) -> _Span:
    """The item's span without white space at its ends. Raises an error unless it points to what it says."""
    if not (span := _span(item)):
        raise FormatError(source, line, f"a span needs a start, an end and one label, unlike {item!r:.60}")
    if span.text and not _points_to_its_text(span, text):
        # A tool in JavaScript counts an emoji as two characters.
        units = [0, *accumulate(2 if ord(character) > 0xFFFF else 1 for character in text)]
        span = span._replace(start=bisect_left(units, span.start), end=bisect_left(units, span.end))
        if not _points_to_its_text(span, text):
            raise FormatError(
                source, line, f"the offsets of {span.text!r:.60} point to other words of the text"
            )
    inside = text[span.start : span.end]
    if span.end > len(text) or not inside.strip():
        cause = (
            f"the span from {span.start} to {span.end} holds no word of a text of {len(text):,} characters"
        )
        raise FormatError(source, line, cause)
    start = span.end - len(inside.lstrip())
    return span._replace(start=start, end=start + len(inside.strip()))


def _points_to_its_text(span: _Span, text: str) -> bool:
    quoted = (span.text or "").replace("\\n", " ")  # Label Studio spells a line end so
    return clean(text[span.start : span.end].replace("\\n", " ")).split() == clean(quoted).split()


def _tagged(text: str, spans: list[_Span], document: int) -> tuple[list[TaggedSentence], int]:
    """The text's sentences, none of which ends within a span, and how many spans were off the token edges."""
    sentences = tokeniser.sentences_of(clean(text))
    words = list(chain.from_iterable(sentences))
    places = tokeniser.offsets(text, words)
    starts, ends = [start for start, _ in places], [end for _, end in places]
    tags = ["O"] * len(words)
    dropped = [0] * (len(words) + 1)  # how many spans that begin at each word overlap a longer one
    off_edges = 0
    for span in sorted(dict.fromkeys(spans), key=lambda span: (span.start - span.end, span.start)):
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if first >= stop or set(tags[first:stop]) != {"O"}:
            dropped[min(first, len(words) - 1)] += 1
            continue
        if (starts[first], ends[stop - 1]) != (span.start, span.end):
            off_edges += 1
        tags[first:stop] = [f"B-{span.label}", *[f"I-{span.label}"] * (stop - first - 1)]
    tagged = [
        TaggedSentence(words[start:stop], tags[start:stop], document, sum(dropped[start:stop]))
        for start, stop in pairwise(_bounds(sentences, tags))
    ]
    return tagged, off_edges


def _bounds(sentences: list[list[str]], tags: list[str]) -> Iterator[int]:
    """The places among the tags at which a sentence begins or ends, except those inside a span."""
    for bound in accumulate(map(len, sentences), initial=0):
        if bound == len(tags) or not tags[bound].startswith("I-"):
            yield bound
