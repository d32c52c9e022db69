"""Make the sample's stand-off labels. All of them are model-labelled.

    python scripts/label_sample.py [PIPELINE]    # default: en_core_web_sm

Tags, trees and entities are the pipeline's. Chunks and mentions are derived from its trees by the rules here.
embedlab/datasets/sample.py describes the files.
"""

import json
import lzma
import random
import sys
from collections import defaultdict
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from spacy.tokens import Span, Token

from embedlab.datasets import pipeline as pipelines
from embedlab.datasets import sample

STORIES = {"train": 120, "dev": 40, "test": 60}  # the other 80 are only in the corpus
ONE_WORD_CHUNKS = {"prep": "PP", "agent": "PP", "mark": "SBAR", "prt": "PRT"}
DEFINITE = {"the", "this", "that", "these", "those"}


def to_tags(sentence: Span, spans: Iterable[tuple[int, int, str]]) -> list[str]:
    """IOB2 for spans in document positions. Of two spans that overlap, the one given first stays."""
    tags = ["O"] * len(sentence)
    for first, end, kind in spans:
        first, end = max(first - sentence.start, 0), min(end - sentence.start, len(sentence))
        if set(tags[first:end]) == {"O"}:
            suffix = f"-{kind}" if kind else ""
            tags[first:end] = [f"B{suffix}"] + [f"I{suffix}"] * (end - first - 1)
    return tags


def run_start(head: Token, relations: set[str]) -> int:
    """The position at which the unbroken run of such dependents just before `head` begins."""
    start: int = head.i
    for child in reversed(list(head.lefts)):
        if child.i != start - 1 or child.dep_ not in relations:
            break
        start -= 1
    return start


def chunks(sentence: Span) -> list[str]:
    """The sentence's chunk tags, derived from its tree."""
    spans = [(chunk.start, chunk.end, "NP") for chunk in sentence.noun_chunks]
    for token in reversed(sentence):  # a phrase's head comes last in it, and claims the words before
        if token.pos_ in ("VERB", "AUX"):
            spans.append((run_start(token, {"aux", "auxpass", "neg", "advmod"}), token.i + 1, "VP"))
        elif token.dep_ in ONE_WORD_CHUNKS:
            spans.append((token.i, token.i + 1, ONE_WORD_CHUNKS[token.dep_]))
        elif token.pos_ in ("NOUN", "PROPN", "PRON", "NUM"):
            modifiers = {"det", "amod", "compound", "nummod", "nmod", "quantmod"}
            spans.append((run_start(token, modifiers), token.i + 1, "NP"))
        elif token.pos_ in ("ADJ", "ADV"):
            spans.append((run_start(token, {"advmod"}), token.i + 1, f"{token.pos_}P"))
    return to_tags(sentence, spans)


def mentions(sentence: Span) -> list[str]:
    """Tags for the outermost phrases headed by a pronoun, a name, or a definite or possessed noun."""
    spans = []
    for token in sentence:
        definite = any(child.lower_ in DEFINITE or child.dep_ == "poss" for child in token.lefts)
        name = token.pos_ == "PROPN" and token.dep_ != "compound"
        if token.tag_ in ("PRP", "PRP$") or name or (token.pos_ == "NOUN" and definite):
            words = [word.i for word in token.subtree if not word.is_punct] or [token.i]
            spans.append((min(words), max(words) + 1, ""))
    return to_tags(sentence, sorted(spans, key=lambda span: (span[0], -span[1])))


def splits(stories: list[list[Span]]) -> list[str]:
    """A split for each sentence, by story. A sentence that two splits share is not held out."""
    names = [name for name, count in STORIES.items() for _ in range(count)]
    names += ["corpus"] * (len(stories) - len(names))
    random.Random(0).shuffle(names)
    sentences = [(s.text, name) for story, name in zip(stories, names, strict=True) for s in story]
    homes: dict[str, set[str]] = defaultdict(set)
    for text, name in sentences:
        homes[text].add(name)
    return [
        "corpus" if name in sample.HELD_OUT and len(homes[text]) > 1 else name for text, name in sentences
    ]


def label(part: str, pipeline: str) -> dict[str, Any]:
    """The content of the label file of one part of the sample."""
    paragraphs = sample.paragraphs(part)
    parsed = list(pipelines.parse(paragraphs, pipelines.load(pipeline, entities=True)))
    columns: dict[str, list[Any]] = defaultdict(list)
    offset = end = 0
    for paragraph, sentences in zip(paragraphs, parsed, strict=True):
        for sentence in sentences:
            for token in sentence:
                columns["gap"].append(offset + token.idx - end)
                columns["length"].append(len(token))
                end = offset + token.idx + len(token)
            tree = pipelines.tree(sentence)
            columns["sizes"].append(len(sentence))
            columns["head"] += [head - index if head >= 0 else 0 for index, head in enumerate(tree.heads)]
            columns["relation"] += tree.relations
            if part == "news":
                columns["pos"] += [token.tag_ for token in sentence]
                columns["chunk"] += chunks(sentence)
                columns["ner"] += to_tags(sentence, ((e.start, e.end, e.label_) for e in sentence.ents))
                columns["mention"] += mentions(sentence)
        offset += len(paragraph) + 1
    if part == "news":
        columns["split"] = splits(parsed)
    meta = {"sha256": sample.checksum("\n".join(paragraphs)), "gensim": version("gensim")}
    return {**meta, "spacy": version("spacy"), **columns}


def main(pipeline: str = "en_core_web_sm") -> None:
    for part, path in sample.LABELS.items():
        labels = label(part, pipeline)
        text = json.dumps(labels, separators=(",", ":"))
        path.write_bytes(lzma.compress(text.encode(), preset=9 | lzma.PRESET_EXTREME))
        print(f"{path.name}: {len(labels['length']):,} tokens, {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
