"""Collapsing prepositions into the label of one arc, for UD's trees and for Stanford's."""

from embedlab.formats.conllu import ParsedSentence

_HEADS_A_PHRASE = {"prep", "agent", "dative"}  # Stanford and spaCy; the object is its `pobj`
_TAKES_A_CASE = {"nmod", "obl"}  # UD; the preposition is its `case`


def collapse_prepositions(sentence: ParsedSentence) -> ParsedSentence:
    """In "steer by stars", one arc `prep_by` goes from steer to stars, and "by" loses its own."""
    words, old_heads, old_relations = sentence
    heads, relations = list(old_heads), list(old_relations)
    markers: dict[int, list[int]] = {}  # the object of a preposition -> the words of that preposition
    fixed: dict[int, list[int]] = {}
    for index, relation in enumerate(old_relations):
        if relation == "fixed":
            fixed.setdefault(old_heads[index], []).append(index)
    for index, relation in enumerate(old_relations):
        head = old_heads[index]
        if head < 0:
            continue
        if relation == "pobj":
            if old_relations[head] in _HEADS_A_PHRASE and old_heads[head] >= 0:
                heads[index] = old_heads[head]
                markers[index] = [head]
        elif relation == "case":
            kind, _, subtype = old_relations[head].partition(":")
            if kind in _TAKES_A_CASE and subtype != "poss" and old_heads[head] >= 0:
                markers.setdefault(head, []).extend([index, *fixed.get(index, ())])
    for noun, parts in markers.items():
        relations[noun] = "_".join(["prep", *(words[part].lower() for part in parts)])
        for part in parts:
            heads[part] = -1
    return ParsedSentence(words, heads, relations)
