"""The tags of CoNLL-U: UPOS, XPOS, `Entity=` brackets, or span tags in another column or in MISC."""

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats import conllu
from embedlab.formats.schemes import scheme_of
from embedlab.formats.source import Source
from embedlab.formats.tagged.mentions import flatten
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags

_NAMES = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()
_USUAL_IN_MISC = {"ner": ["NER", "NE", "name"], "chunk": ["Chunk"], "mention": ["Entity"]}


def read_conllu(source: Source, wanted: Wanted) -> Tagged:
    sentences = list(conllu.read_rows(source))
    if not sentences:
        return Tagged([], "")
    word, column = _name(source, wanted.word_column or "FORM"), wanted.tag_column
    name = _name(source, column) if column else _usual(sentences, wanted.task)
    tags = [[_value(fields, name) for fields in rows.fields] for rows in sentences]
    found = any(map(any, tags))
    if word not in _NAMES or not (found or wanted.spans):  # one document among others may have no span
        raise EmbedlabError(f"{source} has no column {name if word in _NAMES else word}, nor is it in MISC.")
    scheme = scheme_of(tag or "O" for own in tags for tag in own) if wanted.spans else None
    result = []
    for rows, own in zip(sentences, tags, strict=True):
        words = [fields[_NAMES.index(word)] for fields in rows.fields]
        if name == "Entity":
            result.append(flatten(source, words, own, rows.lines)._replace(document=rows.document))
            continue
        if wanted.spans:
            own = span_tags(source, [tag or "O" for tag in own], rows.lines, scheme)
        elif "" in own:
            raise FormatError(source, rows.lines[own.index("")], f"{name} holds no tag")
        result.append(TaggedSentence(words, own, rows.document))
    if not found:
        return Tagged(result, f"CoNLL-U with no tags in {name}")
    return Tagged(result, f"CoNLL-U, with the tags in {name}", (len(_NAMES), name))


def _name(source: Source, column: int | str) -> str:
    """That of a column, or else of a key in MISC."""
    if isinstance(column, str):
        return column.upper() if column.upper() in _NAMES else column
    if abs(column) > len(_NAMES):
        raise EmbedlabError(f"{source} is CoNLL-U, which has 10 columns, not {abs(column)}.")
    return _NAMES[column - (column > 0)]


def _value(fields: list[str], name: str) -> str:
    if name in _NAMES:
        value = fields[_NAMES.index(name)]
    else:
        pairs = (item.partition("=") for item in fields[conllu.MISC].split("|"))
        value = next((value for key, _, value in pairs if key == name), "")
    return "" if value == "_" else value


def _usual(sentences: list[conllu.Rows], task: str) -> str:
    """For parts of speech, the language's own tags, or the universal ones if the first word has none."""
    if task == "pos":
        return "XPOS" if _value(sentences[0].fields[0], "XPOS") else "UPOS"
    for name in _USUAL_IN_MISC[task]:
        if any(_value(fields, name) for rows in sentences for fields in rows.fields):
            return name
    return _USUAL_IN_MISC[task][0]
