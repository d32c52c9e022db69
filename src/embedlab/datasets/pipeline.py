"""Tokens, tags and trees from a spaCy pipeline (the extra `parse`)."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from embedlab.errors import EmbedlabError
from embedlab.formats.conllu import ParsedSentence, format_sentence
from embedlab.system import progress
from embedlab.system.files import expand

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

Paragraph = str | Sequence[str]
"""Raw text, or tokens that are to stay as they are."""

_LONGEST_SENTENCE = 250  # tokens: a line of more is left to the parser to divide


@lru_cache(1)
def load(pipeline: str, *, entities: bool = False) -> "Language":
    """The spaCy pipeline that has this package name, or is in this folder."""
    folder = expand(pipeline)
    if not (folder / "config.cfg").is_file():  # in a package's folder it lies one further down
        folder = next((config.parent for config in sorted(folder.glob("*/config.cfg"))), folder)
    name = folder if (folder / "config.cfg").is_file() else pipeline
    download = f"`python -m spacy download {pipeline if pipeline.isidentifier() else 'NAME'}`"
    try:
        import spacy
    except ImportError as error:
        if name == folder or (pipeline.isidentifier() and find_spec(pipeline)):
            raise EmbedlabError("Parsing needs spaCy: install embedlab with its extra `parse`.") from error
        raise EmbedlabError(
            f"Parsing needs spaCy and pipeline={pipeline}, and both are missing: install embedlab with its "
            f"extra `parse`, and then a pipeline, as with {download}."
        ) from error
    try:
        nlp = spacy.load(name, exclude=["lemmatizer"] if entities else ["lemmatizer", "ner"])
    except OSError as error:
        raise EmbedlabError(
            f"pipeline={pipeline} is neither an installed spaCy pipeline nor the folder of one: install one, "
            f"as with {download}."
        ) from error
    except Exception as error:  # a damaged folder, or a component or a tokeniser that is not installed
        cause = str(error).strip().partition("\n")[0]
        raise EmbedlabError(f"spaCy cannot load pipeline={pipeline} ({cause}).") from error
    if not nlp("a b c").has_annotation("DEP"):
        raise EmbedlabError(f"pipeline={pipeline} has no dependency parser: choose one that has.")
    return nlp


def title(nlp: "Language") -> str:
    return f"{nlp.meta['lang']}_{nlp.meta['name']} {nlp.meta['version']}"


def check_language(paragraphs: Sequence[Paragraph], nlp: "Language") -> None:
    """Warn if the text has so few of the pipeline's stop words that it seems to be in another language."""
    text = " ".join(item if isinstance(item, str) else " ".join(item) for item in paragraphs)
    words = [token for token in nlp.make_doc(text[:50_000]) if token.is_alpha]
    if len(nlp.Defaults.stop_words) > 100 and 8 * sum(word.is_stop for word in words) + 10 < len(words):
        progress.warn(f"The text does not look like the language of {title(nlp)}: `pipeline` names another.")


def parse(paragraphs: Iterable[Paragraph], nlp: "Language") -> Iterator[list["Span"]]:
    """The sentences of each paragraph. White space is collapsed, since spaCy would make tokens of it."""
    from spacy.tokens import Doc

    def prepared(paragraph: Paragraph) -> "str | Doc":
        if isinstance(paragraph, str):
            return " ".join(paragraph.split())
        starts: list[bool | int | None] = [index == 0 for index in range(len(paragraph))]
        is_one_sentence = len(starts) <= _LONGEST_SENTENCE
        return Doc(nlp.vocab, list(paragraph), sent_starts=starts if is_one_sentence else None)

    for doc in nlp.pipe(map(prepared, paragraphs), batch_size=64):
        yield list(doc.sents)


def tree(sentence: "Span") -> ParsedSentence:
    return ParsedSentence(
        [token.text.strip() or "_" for token in sentence],
        [-1 if token.head == token else token.head.i - sentence.start for token in sentence],
        [token.dep_ for token in sentence],
    )


def to_conllu(sentence: "Span") -> str:
    return format_sentence(
        tree(sentence), [token.pos_ for token in sentence], [token.tag_ for token in sentence]
    )
