"""Collapsing prepositions into the label of one arc, for UD's trees and for Stanford's."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from embedlab.formats.conllu_blocks import Block, Ids

_HEADS_A_PHRASE = {"prep", "agent", "dative"}  # Stanford and spaCy; the object is its `pobj`
_TAKES_A_CASE = {"nmod", "obl"}  # UD; the preposition is its `case`


def collapse_prepositions(block: Block) -> Block:
    """The block with each preposition made into the label of an arc.

    In "steer by stars", one arc `prep_by` goes from steer to stars, and "by" loses its own.
    """
    names, words, old_heads, old_relations, _ = block
    used = np.flatnonzero(np.bincount(old_relations)).tolist()

    def having(wanted: Callable[[str], bool]) -> np.ndarray:
        """A mask of the places that have a head and a relation that is wanted."""
        is_wanted = np.zeros(len(names), bool)
        is_wanted[used] = [wanted(names[relation]) for relation in used]
        return np.asarray(is_wanted[old_relations] & (old_heads >= 0))

    objects = np.flatnonzero(
        having(lambda name: name == "pobj") & having(lambda name: name in _HEADS_A_PHRASE)[old_heads]
    )
    cases = np.flatnonzero(having(lambda name: name == "case") & having(_takes_a_case)[old_heads])
    heads, relations = old_heads.copy(), old_relations.copy()
    heads[objects] = old_heads[old_heads[objects]]
    nouns: Ids = np.append(objects, old_heads[cases])
    markers: Ids = np.append(old_heads[objects], cases)
    spelt, which = np.unique(words[markers], return_inverse=True)
    relations[nouns] = len(names) + which
    heads[markers] = -1
    names = [*names, *(f"prep_{names[word].lower()}" for word in spelt.tolist())]

    # A few prepositions have several words, as "out of" has.
    fixed, parts = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for place in np.flatnonzero(having(lambda name: name == "fixed")).tolist():
        fixed[int(old_heads[place])].append(place)
    several = np.bincount(old_heads[cases], 1 + np.isin(cases, list(fixed)), len(words)) > 1
    for case in cases[several[old_heads[cases]]].tolist():
        parts[int(old_heads[case])] += [case, *fixed[case]]
    for noun, places in parts.items():
        relations[noun] = len(names)
        heads[places] = -1
        names.append("_".join(["prep", *(names[word].lower() for word in words[places].tolist())]))
    return block._replace(names=names, heads=heads, relations=relations)


def _takes_a_case(relation: str) -> bool:
    kind, _, subtype = relation.partition(":")
    return kind in _TAKES_A_CASE and subtype != "poss"
