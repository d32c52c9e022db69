"""What the columns and fields of tagged files are called, in lower case."""

import re

WORDS = re.compile(r"(word|token|form)s?|text|wordform")
TAGS = {
    "pos": re.compile(r"[ux]?pos([ _-]?tags?)?"),
    "chunk": re.compile(r"chunks?([ _-]?tags?)?"),
    "ner": re.compile(r"(ner?|entity)([ _-]?(tag|label)s?)?"),
    "mention": re.compile(r"mentions?([ _-]?tags?)?"),
}
ANY_TAG = re.compile(r"((bio|iob2?)[ _-]?)?(tag|label)s?|bio|iob2?")

_NUMBER = r"[ _.-]?(#|id|idx|index|no\.?|nr|num(ber)?|name)?"
SENTENCE = re.compile(rf"(sent(ence)?|par(a|agraph)?){_NUMBER}")
DOCUMENT = re.compile(rf"(doc(ument)?|file|article|report|story|abstract|note){_NUMBER}|pmid")
