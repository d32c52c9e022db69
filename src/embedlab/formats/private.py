"""Tokens that may identify a person or open an account: addresses, links, long numbers and keys."""

import re
from collections.abc import Sequence

VERSION = 1  # raise it with any change to what looks private

ADDRESS = re.compile(
    r"""
      @\w                                           # an e-mail address, or a handle
    | (://|\bwww\.) [^/?#]{0,255}+ [/?#] .          # a URL with a path or a query
    | \w \. [a-z]{2,3} (:\d+)? / \w                 # the same without its scheme
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = re.compile(r"\d{6}|\d+(?:[-./: ]\d+){2}|\(\d{3}\) ?\d{3}|\d{3}-\d{4}")
_QUANTITY = re.compile(r"[1-9]\d?0+|\d{4}-\d{4}")  # a round number, or a span of years
_KEY = re.compile(r"[a-z\d_-]{16,}", re.IGNORECASE | re.ASCII)
_MAY_BE_PRIVATE = re.compile(r"[\d@/?#]")
_IN_PIECES = re.compile(  # among tokens that are joined by spaces
    r"""(?<!\S) (?:
      # 4929 1837 5562 9041, or 550e8400 - e29b - 41d4
      (?P<number> (?=\S*\d)\S++ (?: (?:\ [-().]){0,2} \ [+(]?\d\S*+ | \ -\ (?=\S*\d)\S++ )++ )
      # o'hara @example.com
    | \S++ (?= \ @[\w-]+\.\w )
      # example.local / hr / jane - doe
    | (?: (?=\S*\w\w\.[^\W\d]{2})\S++ | :\ /\ /\ \S++ ) \ / \ \S++ (?: \ [-/?=&] \ \S++ )*+
    )""",
    re.VERBOSE,
)
_FEWEST_DIGITS_IN_PIECES = 7
_FEWEST_DIGITS, _FEWEST_DIGITS_OF_A_KEY = 6, 3


def looks_private(token: str) -> bool:
    """Whether the token is, or holds, an address, a URL with a path, a long number or a random key."""
    if not _MAY_BE_PRIVATE.search(token) or _QUANTITY.fullmatch(token):
        return False
    if ADDRESS.search(token):
        return True
    if _digits(token) >= _FEWEST_DIGITS and _NUMBER.search(token):
        return True
    return any(_digits(run) >= _FEWEST_DIGITS_OF_A_KEY for run in _KEY.findall(token))


def private_pieces(tokens: Sequence[str]) -> list[str]:
    """The tokens of a sentence that are parts of a private thing, which spaces or the tokeniser cut up."""
    matches = _IN_PIECES.finditer(" ".join(tokens))
    found = (
        match[0] for match in matches if not match["number"] or _digits(match[0]) >= _FEWEST_DIGITS_IN_PIECES
    )
    return [piece for text in found for piece in text.split(" ") if any(map(str.isalnum, piece))]


def may_be_a_piece(token: str) -> bool:
    """Whether a sentence with this token is worth a look for `private_pieces`."""
    return bool(_MAY_BE_PRIVATE.search(token))


def masked(message: str) -> str:
    """The message with an ellipsis for each token that looks private, as it may quote a row of the user's."""
    return re.sub(r"[^\s'\"]+", lambda token: "\u2026" if _is_quoted_secret(token[0]) else token[0], message)


def _is_quoted_secret(token: str) -> bool:
    """Whether a message's token looks private and is no path, without which the message is of no use."""
    is_a_path = "/" in token and re.search(r"\.[a-z]\w*[,:.]?$", token) and not ADDRESS.search(token)
    return looks_private(token) and not is_a_path


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))
