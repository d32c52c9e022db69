"""From labels as they were typed to classes: spellings of one class, and marks for a missing label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from embedlab.errors import EmbedlabError
from embedlab.formats.texts.records import some
from embedlab.system import progress

_SPREADSHEET_ERRORS = {"#N/A", "#VALUE!", "#REF!", "#NULL!", "#DIV/0!", "#NAME?", "#NUM!"}
_SURELY_MISSING = {*_SPREADSHEET_ERRORS, "\\N", "NULL", "<NA>", "NaN", "(null)", "[]"}
_MAYBE_MISSING = {"na", "n/a", "nan", "null", "undefined", "?", "--"}  # NA is North America too
_SHARE_OF_A_CLASS = 0.05  # beside 0 and 1, a rarer -1 may be a mark
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")
_EXPONENT = re.compile(r"[-+]?\d(\.\d+)?e\+\d\d")  # as NumPy and spreadsheets write a number
_LIST = re.compile(r"\s*[#|,;]\s*")


def class_of(label: str) -> tuple[str, ...]:
    """A key that all the spellings of one class share. A list of labels is one class, in any order."""
    label = unicodedata.normalize("NFKC", label).casefold().strip()
    if _EXPONENT.fullmatch(label):
        label = str(float(label))
    if number := _WHOLE_NUMBER.fullmatch(label):
        return (number[1],)
    if re.fullmatch(r"\d+,\d+", label):  # a decimal comma
        return (label,)
    items = [_plain(item) for item in _LIST.split(label.removeprefix("[").removesuffix("]"))]
    is_a_vector = set(items) <= {"0", "1"} or len(set(items)) < len(items)  # whose order is its meaning
    return tuple(items if is_a_vector else sorted(items))


def usual_spellings(labels: Iterable[str], name: object) -> dict[str, str]:
    """For each label, the spelling that its class has most often. A note names the labels that change."""
    classes = defaultdict(list)
    for label, _ in sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0])):
        classes[class_of(label)].append(label)
    usual = {label: spellings[0] for spellings in classes.values() for label in spellings}
    if merged := [f"{label} is {spelling}" for label, spelling in usual.items() if label != spelling]:
        progress.once(f"Labels of {name} that are spelt in several ways count as one: {some(merged)}.")
    return usual


def missing_marks(
    train: Sequence[str], others: Sequence[str], given: Sequence[str | int] | None, name: object
) -> set[str]:
    """The labels that stand for a missing one: the sure marks, and those that are `given`.

    If `given` is None, a label that may or may not be a mark is an error.
    """
    counts = Counter([*train, *others])
    sure = {label for label in counts if label in _SURELY_MISSING or label.upper() in _SPREADSHEET_ERRORS}
    if given is not None:
        marks = {class_of(str(label)) for label in given}
        return sure | {label for label in counts if class_of(label) in marks}
    trained = Counter(train)
    if doubtful := [label for label in counts if label not in sure and _may_be_missing(label, trained)]:
        rows = sum(counts[label] for label in doubtful)
        raise EmbedlabError(
            f"{name} has the label {some(doubtful)} on {rows:,} of its rows, which may be a class or a mark "
            f"for a missing label: set 'task.missing_labels=[{','.join(doubtful)}]' to leave them out, or "
            "'task.missing_labels=[]' to keep them."
        )
    return sure


def _may_be_missing(label: str, trained: Counter[str]) -> bool:
    """Whether the label may be a mark for a missing one.

    Some marks are classes among others of their kind: - beside +, and -1 on a scale around zero.
    """
    if label == "None":
        return not any(other[0].isupper() for other in trained if other != label)
    if label == "-":
        return "+" not in trained
    if class_of(label) == ("-1",):
        classes = Counter[str]()
        for other, count in trained.items():
            classes[" ".join(class_of(other))] += count
        is_rare = classes["-1"] < _SHARE_OF_A_CLASS * classes.total()
        is_a_sign = classes.keys() <= {"-1", "1"} or (classes.keys() <= {"-1", "0", "1"} and not is_rare)
        return not (classes["-1"] and (is_a_sign or classes["-2"]))
    return label.casefold() in _MAYBE_MISSING


def _plain(item: str) -> str:
    """One label of a list, without quotes, underscores, a last full stop or a fraction of zero."""
    if number := _WHOLE_NUMBER.fullmatch(item):
        return number[1]
    return " ".join(item.strip("'\"").removesuffix(".").replace("_", " ").split()) or item
