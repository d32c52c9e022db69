"""Rows of text, each a key and its values: word2vec's text format, GloVe's and fastText's .vec.

Only ASCII spaces and tabs part the fields. A kernel reads ordinary rows, and leaves any other to `split_row`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import FormatError
from embedlab.formats.text import Bytes
from embedlab.formats.vectors.rows import Rows
from embedlab.native.jit import inline, kernel

_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_FIELD = re.compile(rb"[^ \t]+")
_POWERS = np.array([10**power for power in range(23)], np.float64)  # those that a float64 holds exactly
_NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _E = b"\n+-.0e"


def count_values(line: bytes) -> int:
    """How many numbers end the line, not counting its first field."""
    fields = _FIELD.findall(line)[:0:-1]
    return next((count for count, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def usual_dimension(lines: Sequence[bytes]) -> int:
    """The number of values in most of these rows. In a tie the smaller, since a key may end in a number."""
    times = Counter(map(count_values, lines))
    return min(times, key=lambda dim: (-times[dim], dim == 0, dim), default=0)


def lack_keys(firsts: Sequence[bytes]) -> bool:
    """Whether rows with these first fields are those of a bare matrix. Whole numbers may well be keys."""
    return all(map(_NUMBER.fullmatch, firsts)) and any(b"." in first for first in firsts)


def read_rows(source: object, blocks: Iterable[bytes], dim: int, line: int) -> Iterator[Rows]:
    """The rows of each block. A block is whole lines, and the first line of all has the number `line`."""
    for block in blocks:
        values, places, lines = _parse(np.frombuffer(block, np.uint8), dim, _POWERS)
        keys = [block[start:stop] for start, stop in places[:, :2].tolist()]
        doubtful = []
        for row in np.flatnonzero(places[:, 3] == 0).tolist():
            number = line + int(places[row, 2])
            keys[row], values[row] = split_row(source, number, keys[row], dim)
            if count_values(keys[row]) or b"\t" in keys[row]:
                doubtful.append(row)
        yield Rows(keys, values, line + places[:, 2], doubtful)
        line += lines


def split_row(source: object, line: int, text: bytes, dim: int) -> tuple[bytes, NDArray[np.float32]]:
    """The key and the values of a line.

    The last `dim` fields are the values, and all before them is the key.
    """
    fields = list(_FIELD.finditer(text))
    if len(fields) <= dim:
        found = len(fields) - 1
        noun = "value" if found == 1 else "values"
        raise FormatError(source, line, f"{found:,} {noun}, {dim:,} expected")
    for field in fields[-dim:]:
        if not _NUMBER.fullmatch(field[0]):
            shown = field[0][:40].decode(errors="replace")
            raise FormatError(source, line, f"{shown!r} is not a number, and a row ends in {dim:,} of them")
    with np.errstate(over="ignore"):
        values = np.array([float(field[0]) for field in fields[-dim:]], np.float32)
    return text[fields[0].start() : fields[-dim - 1].end()], values


@kernel
def _parse(
    text: Bytes, dim: int, powers: NDArray[np.float64]
) -> tuple[NDArray[np.float32], NDArray[np.int64], int]:
    """The values and places of the rows, and the number of lines.

    A row's place is the start and stop of its key, its line from 0, and 1. For a row that is not a key and
    `dim` plain numbers, it is the start and stop of its whole line, that line, and 0.
    """
    most = len(text) // (2 * dim + 2) + 1  # past that, one of the rows so far is short, and will be refused
    values, places = np.empty((most, dim), np.float32), np.empty((most, 4), np.int64)
    rows = lines = at = 0
    while at < len(text) and rows < most:
        start = at = _skip_gap(text, at)
        while not _ends_field(text[at]):
            at += 1
        stop, found = at, 0
        while found < dim:
            value, at = _number(text, _skip_gap(text, at), powers)
            if np.isnan(value):
                break
            values[rows, found] = value
            found += 1
        at = _skip_gap(text, at)
        plain = found == dim and text[at] == _NEWLINE
        while text[at] != _NEWLINE:
            at += 1
        if at > start:
            places[rows, 0], places[rows, 1] = start, stop if plain else at
            places[rows, 2], places[rows, 3] = lines, plain
            rows += 1
        at += 1
        lines += 1
    return values[:rows], places[:rows], lines


@inline
def _number(text: Bytes, at: int, powers: NDArray[np.float64]) -> tuple[float, int]:
    """The field's value, or NaN if it is no plain number, and where the reading stopped."""
    negative = text[at] == _MINUS
    at += negative | (text[at] == _PLUS)
    mantissa, stop = _digits(text, at, 0.0)
    digits, exponent = stop - at, 0
    if text[stop] == _POINT:
        at = stop + 1
        mantissa, stop = _digits(text, at, mantissa)
        digits, exponent = digits + stop - at, at - stop
    if text[stop] | 32 == _E:
        sign = text[stop + 1]
        at = stop + 1 + ((sign == _MINUS) | (sign == _PLUS))
        power, stop = _digits(text, at, 0.0)
        if not 0 < stop - at < 4:
            return np.nan, stop
        exponent += -int(power) if sign == _MINUS else int(power)
    if not (0 < digits < 100 and _ends_field(text[stop])):
        return np.nan, stop
    scale = powers[abs(exponent)] if abs(exponent) < len(powers) else 10.0 ** float(abs(exponent))
    if np.isinf(scale):
        return np.nan, stop
    value = mantissa / scale if exponent < 0 else mantissa * scale
    return (1 - 2 * negative) * value, stop  # with no branch, since a sign cannot be predicted


@inline
def _digits(text: Bytes, at: int, value: float) -> tuple[float, int]:
    """`value` with the digits from `at` appended, and where they end.

    It is exact to 15 digits, and beyond them far finer than a float32.
    """
    while _ZERO <= text[at] <= _ZERO + 9:
        value = 10 * value + (np.int64(text[at]) - _ZERO)
        at += 1
    return value, at


@inline
def _skip_gap(text: Bytes, at: int) -> int:
    while text[at] == 32 or text[at] == 9:
        at += 1
    return at


@inline
def _ends_field(byte: int) -> bool:
    return byte == 32 or byte == 9 or byte == _NEWLINE
