"""Tokens, tags and trees from a spaCy pipeline (the extra `parse`)."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from embedlab.errors import EmbedlabError
from embedlab.formats.conllu import ParsedSentence

if TYPE_CHECKING:
    from spacy.tokens import Span


def parse(paragraphs: Iterable[str], pipeline: str) -> Iterator[list["Span"]]:
    """The sentences of each paragraph, by the pipeline of that name or folder.

    White space is collapsed first, since spaCy would make tokens of it.
    """
    try:
        import spacy

        nlp = spacy.load(pipeline, exclude=["lemmatizer"])
    except ImportError as error:
        raise EmbedlabError("Parsing needs spaCy: install embedlab with its extra `parse`.") from error
    except OSError as error:
        raise EmbedlabError(f"{pipeline} is neither an installed spaCy pipeline nor its folder.") from error
    for doc in nlp.pipe((" ".join(paragraph.split()) for paragraph in paragraphs), batch_size=64):
        yield list(doc.sents)


def tree(sentence: "Span") -> ParsedSentence:
    return ParsedSentence(
        [token.text for token in sentence],
        [-1 if token.head == token else token.head.i - sentence.start for token in sentence],
        [token.dep_ for token in sentence],
    )
