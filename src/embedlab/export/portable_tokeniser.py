"""The commoner of our tokeniser's rules, as a tokeniser of Hugging Face's, for a model2vec export."""

from collections.abc import Sequence

from embedlab.inference.folding import keeps_case
from embedlab.inference.tokeniser import ELISIONS, OTHER_ABBREVIATIONS, PREFIXES, TITLES, any_of

UNKNOWN = "[UNK]"  # model2vec leaves it out, and in sentence-transformers it adds zeros

# The patterns are Oniguruma's, and suit text that may be in lower case.
_PLAIN = {"[‘’]": "'", "[“”„]": '"', "[\u00ad\u2060]": ""}  # noqa: RUF001
_LETTER = r"[\p{L}\p{M}\p{N}_&&[^\p{Han}\p{Hiragana}]]"
_ENDING = r"(?:n't|'(?:s|re|ve|ll|d|m))\b"
_TOKEN = "(?i)" + "|".join(
    [
        r"(?:https?://|ftp://|www\.)[!#-;=?-~]*[\w/=]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
        rf"(?:(?:\p{{L}}\.){{2,}}|{any_of(TITLES + ' ' + OTHER_ABBREVIATIONS)}\.)(?![.\w])|{_ENDING}",
        rf"{any_of(ELISIONS)}'(?!{_ENDING})(?=\p{{L}})",
        r"can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|\d+(?:[/-]\d+){2}\b|\d+/\d+\b",
        rf"(?:[#@](?=\p{{L}})|{any_of(PREFIXES)}-(?=\p{{L}}))?"
        rf"(?:(?!{_ENDING})(?:{_LETTER}|(?<=\d)[.,:](?=\d)|(?<=\p{{L}})['&·](?=\p{{L}})))+",
        r"[.!?]+|([-*=~+`'<>$])\1+|\S",
    ]
)


def tokeniser_json(words: Sequence[str]) -> str:
    """The content of a tokenizer.json whose ids are the places of the words, with UNKNOWN after them."""
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

    tokeniser = Tokenizer(models.WordLevel({word: at for at, word in enumerate([*words, UNKNOWN])}, UNKNOWN))
    steps: list[normalizers.Normalizer] = [normalizers.NFC()]
    if not keeps_case(words):
        steps.append(normalizers.Lowercase())
    steps += [normalizers.Replace(Regex(signs), plain) for signs, plain in _PLAIN.items()]
    tokeniser.normalizer = normalizers.Sequence(steps)
    tokeniser.pre_tokenizer = pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True)
    return str(tokeniser.to_str())
