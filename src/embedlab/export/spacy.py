"""A blank spaCy pipeline with the vectors."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.export import Contents
from embedlab.inference.folding import FoldedIndex, keeps_case

FILES = [
    *("config.cfg", "meta.json", "tokenizer", "README.md"),
    *(f"vocab/{name}" for name in ("vectors", "vectors.cfg", "key2row", "strings.json", "lookups.bin")),
]


def blank(language: str) -> Any:
    import spacy

    try:
        return spacy.blank(language)
    except ImportError as error:
        raise EmbedlabError(
            f"spaCy cannot make a pipeline for export_language={language}: give a code such as de, or xx for "
            f"any ({' '.join(str(error).split())[:200]})."
        ) from error


def files(contents: Contents, language: str) -> dict[str, bytes]:
    """A word also has keys for its usual spellings. A vocabulary in lower case is found by any spelling."""
    from spacy.attrs import LOWER, ORTH
    from spacy.vectors import Vectors

    pipeline, words, is_cased = blank(language), contents.words, keeps_case(contents.words)
    rows, folded = {word: row for row, word in enumerate(words)}, FoldedIndex(words)
    for variant in (str.lower, str.capitalize, str.upper):
        rows |= {key: row for key in map(variant, words) if key not in rows and (row := folded.row(key)) >= 0}
    strings = pipeline.vocab.strings
    vectors = Vectors(strings=strings, data=np.array(contents.vectors))
    for word, row in reversed(rows.items()):  # spaCy names a row by its last key, which must be the word
        vectors.add(strings.add(word), row=row)
    vectors.name = f"{language}_embedlab.vectors"
    pipeline.vocab.vectors = vectors
    pipeline.meta |= {"name": "embedlab", "description": "Word vectors. README.md says how they were made."}
    with tempfile.TemporaryDirectory() as folder:
        pipeline.to_disk(folder)
        # spaCy reads `attr` from this file, and does not write it.
        settings = {"mode": "default", "attr": int(ORTH if is_cased else LOWER)}
        Path(folder, "vocab/vectors.cfg").write_text(json.dumps(settings), "utf-8")
        Path(folder, "README.md").write_text(contents.records["card"], "utf-8", "replace")
        return {name: path.read_bytes() for name in FILES if (path := Path(folder, name)).exists()}
