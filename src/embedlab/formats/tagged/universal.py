"""The tags of CoNLL-U: UPOS, XPOS, `Entity=` brackets, or span tags in another column or in MISC."""

from array import array
from collections.abc import Iterator
from itertools import islice
from sys import intern

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats import conllu
from embedlab.formats.schemes import scheme_of
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.mentions import flatten
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags

_NAMES = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()
_USUAL_IN_MISC = {"ner": ["NER", "NE", "name"], "chunk": ["Chunk"], "mention": ["Entity"]}


def read_conllu(source: InputFile, wanted: Wanted) -> Tagged:
    """The sentences, with the tags of the column or MISC key that is wanted, or else of the usual one."""
    word = _name(source, wanted.word_column or "FORM")
    name = _name(source, wanted.tag_column) if wanted.tag_column else _usual(source, wanted.kind)
    if word not in _NAMES:
        raise EmbedlabError(f"{source} has no column {word}.")
    read, lines = [], []
    for rows in conllu.read_rows(source):
        words = [intern(fields[_NAMES.index(word)]) for fields in rows.fields]
        tags = [intern(_value(fields, name)) for fields in rows.fields]
        read.append(TaggedSentence(words, tags, rows.document))
        lines.append(array("i", rows.lines))
    if not read:
        return Tagged([], "")
    found = any(any(sentence.tags) for sentence in read)
    if not (found or wanted.spans):  # one document among others may have no span
        raise EmbedlabError(f"{source} has no tags in {name}: if they are elsewhere, set task.tag_column.")
    scheme = scheme_of(tag or "O" for sentence in read for tag in sentence.tags) if wanted.spans else None
    for index, ((words, tags, document, _), numbers) in enumerate(zip(read, lines, strict=True)):
        if name == "Entity":
            read[index] = flatten(source, words, tags, numbers)._replace(document=document)
        elif wanted.spans:
            tags[:] = span_tags(source, [tag or "O" for tag in tags], numbers, scheme)
        elif "" in tags:
            raise FormatError(source, numbers[tags.index("")], f"{name} holds no tag")
    if not found:
        return Tagged(read, f"CoNLL-U with no tags in {name}")
    return Tagged(read, f"CoNLL-U, with the tags in {name}", (len(_NAMES), name))


def _name(source: InputFile, column: int | str) -> str:
    """The name of the column that a setting means, or else of a key in MISC."""
    if isinstance(column, str):
        return column.upper() if column.upper() in _NAMES else column
    if abs(column) > len(_NAMES):
        raise EmbedlabError(f"{source} is CoNLL-U, which has 10 columns, not {abs(column)}.")
    return _NAMES[column - 1 if column > 0 else column]


def _value(fields: list[str], name: str) -> str:
    """A word's value in a column or under a key of MISC, or an empty string if it has none."""
    if name in _NAMES:
        value = fields[_NAMES.index(name)]
    else:
        pairs = (item.partition("=") for item in fields[conllu.MISC].split("|"))
        value = next((value for key, _, value in pairs if key == name), "")
    return "" if value == "_" else value


def _usual(source: InputFile, task: str) -> str:
    """The column or MISC key that usually has the task's tags.

    Parts of speech are the language's own, or the universal ones if the first word has none.
    """

    def words() -> Iterator[list[str]]:
        return (fields for rows in conllu.read_rows(source) for fields in rows.fields)

    if task == "pos":
        return "XPOS" if any(_value(fields, "XPOS") for fields in islice(words(), 1)) else "UPOS"
    names = _USUAL_IN_MISC[task]
    return next((name for name in names if any(_value(fields, name) for fields in words())), names[0])
