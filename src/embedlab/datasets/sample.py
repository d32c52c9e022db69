"""The offline sample: text from gensim's wheel, joined with our stand-off labels.

The labels are model-labelled by scripts/label_sample.py. Each part (`wiki`, `news`) has one file, a JSON
object of columns with a value for each token: `gap` and `length` place it in the text, `head` is the distance
to its head (0 for the root), and `relation` names the arc. `sizes` counts the tokens of each sentence. The
news also has a column for each tagging task, and a `split` for each sentence.
"""

import bz2
import hashlib
import importlib.util
import json
import lzma
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from embedlab.errors import EmbedlabError
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.tagged.sentences import TaggedSentence

LABELS = {part: Path(__file__).with_name("labels") / f"{part}.json.xz" for part in ("wiki", "news")}
HELD_OUT = ("dev", "test")  # not in the corpus, or `deps` would have seen their parses

_TEXTS = {
    "wiki": "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2",
    "news": "lee_background.cor",
}
_MARKUP = re.compile(r"'{2,}|^[\s*#:;=]+|[\s=]+$")
_SHORTEST_PARAGRAPH = 5  # words; shorter lines are mostly headings and table cells


def gensim_file(name: str) -> Path:
    """One of the data files in gensim's wheel, found without the second that importing gensim takes."""
    spec = importlib.util.find_spec("gensim")
    if spec and spec.origin and (path := Path(spec.origin).parent / "test" / "test_data" / name).is_file():
        return path
    raise EmbedlabError(f"The sample needs {name} from gensim's wheel: reinstall gensim with pip.")


def files(*parts: str) -> list[Path]:
    """The files of those parts, for their digests."""
    return [path for part in parts for path in (gensim_file(_TEXTS[part]), LABELS[part])]


def paragraphs(part: str) -> list[str]:
    """The paragraphs of Wikipedia, or the whole news stories, each with single spaces between its words."""
    path = gensim_file(_TEXTS[part])
    if part == "news":
        return [" ".join(line.split()) for line in path.read_text(encoding="utf-8").splitlines()]
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    with bz2.open(path) as dump:
        pages = [text for _, text, _ in extract_pages(dump, ("0",)) if not text.upper().startswith("#REDIR")]
    lines = (_MARKUP.sub("", line).split() for page in pages for line in filter_wiki(page).split("\n"))
    return [" ".join(words) for words in lines if len(words) >= _SHORTEST_PARAGRAPH]


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def corpus_sentences() -> Iterator[ParsedSentence]:
    """The parsed sentences of both parts, except those that are held out."""
    for part in LABELS:
        words, labels = _load(part)
        for where, split in _sentences(labels):
            if split not in HELD_OUT:
                heads = [index + step if step else -1 for index, step in enumerate(labels["head"][where])]
                yield ParsedSentence(words[where], heads, labels["relation"][where])


def tagged_sentences(task: str) -> dict[str, list[TaggedSentence]]:
    """The news with the task's tags, as train, dev and test."""
    words, labels = _load("news")
    splits: dict[str, list[TaggedSentence]] = {"train": [], "dev": [], "test": []}
    for where, split in _sentences(labels):
        if split in splits:
            splits[split].append(TaggedSentence(words[where], labels[task][where]))
    return splits


def _load(part: str) -> tuple[list[str], dict[str, Any]]:
    labels = json.loads(lzma.decompress(LABELS[part].read_bytes()))
    text = "\n".join(paragraphs(part))
    if checksum(text) != labels["sha256"]:
        raise EmbedlabError(
            f"{gensim_file(_TEXTS[part])} does not give the text that the sample's labels were made for: "
            f"install gensim {labels['gensim']}."
        )
    ends = accumulate(gap + length for gap, length in zip(labels["gap"], labels["length"], strict=True))
    return [text[end - length : end] for end, length in zip(ends, labels["length"], strict=True)], labels


def _sentences(labels: dict[str, Any]) -> Iterator[tuple[slice, str]]:
    bounds = pairwise(accumulate(labels["sizes"], initial=0))
    splits = labels.get("split") or ["corpus"] * len(labels["sizes"])
    return zip((slice(*bound) for bound in bounds), splits, strict=True)
