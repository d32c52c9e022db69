"""An embedding as WordPiece pieces under BERT's tokeniser, the only kind that model2vec runs at full speed.

That tokeniser cuts at every sign, so `l'` and `u.s.` are several parts, whose rows are made to add up to the
word's vector. It cuts an unseen word into the longest piece that begins it and `##` pieces, whose rows are
fitted to the vectors that the embedding itself makes for unseen words.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from string import ascii_lowercase, digits
from typing import Any

import numpy as np
import regex

from embedlab.inference.embedding import Embedding
from embedlab.inference.folding import keeps_case
from embedlab.inference.pieces import Pieces
from embedlab.inference.unseen import Unseen
from embedlab.matrices import Matrix, ridge

Rows = dict[str, Matrix]

_UNKNOWN = "[UNK]"  # model2vec leaves it out, and in sentence-transformers it adds zeros
_INNER = "##"  # before a piece that does not begin its word
_NEGATED = "do does did is are was were has have had would could should must need ca wo".split()
_OWN = {"can", "won"}  # words in their own right, and not only the start of a negation
_CURLY = dict(zip("‘’“”„", "''" + '"""', strict=True))  # noqa: RUF001
_STANDS_ALONE = regex.compile(r"[\p{Hiragana}\p{S}]")  # a token to us, and part of a word to BERT
_FITTED_WORDS = 100_000  # the rarest, which are most like unseen ones
_LONGEST, _LEAST_WORDS = 5, 6  # the characters of a `##` piece, and the words that must have it


def as_pieces(embedding: Embedding) -> Pieces:
    """Pieces whose mean over a text points the way of the embedding's vector, with its pooling's weights."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    tokeniser = Tokenizer(models.WordPiece())
    lowercase = not keeps_case(embedding.words)
    tokeniser.normalizer = normalizers.BertNormalizer(strip_accents=False, lowercase=lowercase)
    tokeniser.pre_tokenizer = pre_tokenizers.BertPreTokenizer()

    rows = _rows_of_words(embedding, tokeniser)
    if embedding.unseen:
        rows |= _fitted_rows(embedding.unseen, rows)
    rows |= {f"{_INNER}{word}": row for word, row in rows.items() if _STANDS_ALONE.fullmatch(word)}
    for curly, straight in _CURLY.items():
        if straight in rows:
            rows.setdefault(curly, rows[straight])
    rows[_UNKNOWN] = np.zeros(embedding.dim, np.float32)
    tokeniser.model = models.WordPiece({piece: at for at, piece in enumerate(rows)}, unk_token=_UNKNOWN)
    return Pieces(np.stack(list(rows.values())), str(tokeniser.to_str()), longest=None)


def _rows_of_words(embedding: Embedding, tokeniser: Any) -> Rows:
    """A row for each part of a word. The first word to have a part gives it what its other parts lack."""
    rows: Rows = {}
    zeros = np.zeros(embedding.dim, np.float32)
    for word, vector in _in_order_of_claim(embedding):
        cut = tokeniser.pre_tokenizer.pre_tokenize_str(tokeniser.normalizer.normalize_str(word))
        parts = [part for part, _ in cut]
        new = [part for part in parts if part not in rows]
        if new:
            rest = vector - sum(rows.get(part, zeros) for part in parts)
            rows |= dict.fromkeys(new, zeros)
            longest = max(new, key=lambda part: (part.isalnum(), len(part)))
            rows[longest] = rest / parts.count(longest)
    return rows


def _in_order_of_claim(embedding: Embedding) -> Iterator[tuple[str, Matrix]]:
    """The words and their weighted vectors, by frequency, so that French `l'` comes before the letter `l`.

    Other words with signs in them come last, lest `e-mail` take the row of `mail`.
    """
    weights = embedding.pooling_by().weights(np.arange(len(embedding)))
    vectors = dict(zip(embedding.words, weights[:, None] * embedding.vectors, strict=True))
    later = []
    for word, vector in vectors.items():
        if word == "n't":  # which BERT cuts after the n, so `t` negates and `didn` stands for did
            yield "'t", vector
            verbs = [verb for verb in _NEGATED if verb in vectors and verb + "n" not in vectors.keys() & _OWN]
            yield from ((verb + word, vectors[verb] + vector) for verb in verbs)
        elif len(word) == 1 or word.strip("'").isalnum():
            yield word, vector
        else:
            later.append((word, vector))
    yield from later


def _fitted_rows(unseen: Unseen, known: Rows) -> Rows:
    """Rows for `##` pieces, and for first letters that are no words.

    Each of the rarer words is cut as if it were unseen, and its pieces are to add up to `unseen`'s vector.
    """
    from scipy.sparse import csr_array

    words = [word for word in known if len(word) > 1][-_FITTED_WORDS:]
    if not words:
        return {}
    inner = _inner_pieces(words)
    cuts = [_cut_as_unseen(word, known, inner) for word in words]
    wanted = unseen.vectors(words)
    for vector, pieces in zip(wanted, cuts, strict=True):
        if pieces[0] in known:
            vector -= known[pieces.pop(0)]

    letters = sorted(piece for piece in inner if len(piece) == 1)
    names = [*(letter for letter in letters if letter not in known), *(_INNER + letter for letter in letters)]
    column_of = {name: at for at, name in enumerate(dict.fromkeys(chain(names, *cuts)))}
    sizes = np.array(list(map(len, cuts)))
    shares = (1 / sizes).astype(np.float32)
    columns = [column_of[piece] for pieces in cuts for piece in pieces]
    means = csr_array(
        (shares.repeat(sizes), columns, np.append(0, sizes.cumsum())), (len(cuts), len(column_of))
    )
    return dict(zip(column_of, ridge(means, wanted * shares[:, None]), strict=True))


def _inner_pieces(words: Sequence[str]) -> set[str]:
    """Single characters, and the runs of them that enough of the words have after their first.

    One character without a piece makes a whole word unknown, so those of ASCII always have one.
    """
    counts = Counter(
        word[start : start + size]
        for word in words
        for size in range(2, _LONGEST + 1)
        for start in range(1, len(word) - size + 1)
    )
    characters = {*"".join(words), *ascii_lowercase, *digits}
    return characters | {run for run, count in counts.items() if count >= _LEAST_WORDS}


def _cut_as_unseen(word: str, known: Container[str], inner: Container[str]) -> list[str]:
    """The pieces that WordPiece would give if the word were no piece: the longest that fits, in turn."""
    start = next((size for size in range(len(word) - 1, 1, -1) if word[:size] in known), 1)
    pieces = [word[:start]]
    while start < len(word):
        runs = (word[start : start + size] for size in range(_LONGEST, 0, -1))
        run = next(run for run in runs if run in inner)
        pieces.append(_INNER + run)
        start += len(run)
    return pieces
