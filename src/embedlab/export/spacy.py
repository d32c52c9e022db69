"""A blank spaCy pipeline with the vectors."""

import json
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.export.card import Description
from embedlab.export.writer import FolderWriter
from embedlab.inference.embedding import Embedding
from embedlab.inference.folding import keeps_case
from embedlab.system import guard


class SpacyWriter(FolderWriter):
    format = "spacy"
    other_files = (
        "meta.json",
        "tokenizer",
        "README.md",
        "vocab/vectors",
        "vocab/vectors.cfg",
        "vocab/key2row",
        "vocab/strings.json",
        "vocab/lookups.bin",
    )

    def check(self, inputs: Sequence[guard.Input]) -> None:
        self._blank_pipeline()
        super().check(inputs)

    def contents(self, embedding: Embedding, description: Description) -> dict[str, bytes]:
        from spacy.attrs import LOWER, ORTH
        from spacy.vectors import Vectors

        pipeline = self._blank_pipeline()
        strings = pipeline.vocab.strings
        vectors = Vectors(strings=strings, data=np.array(embedding.vectors))
        # spaCy names a row by its last key, which must be the word itself.
        for word, row in reversed(_keys(embedding).items()):
            vectors.add(strings.add(word), row=row)
        vectors.name = f"{self.language}_embedlab.vectors"
        pipeline.vocab.vectors = vectors
        pipeline.meta |= {
            "name": "embedlab",
            "description": "Word vectors. README.md says how they were made.",
        }
        with tempfile.TemporaryDirectory() as folder:
            pipeline.to_disk(folder)
            # spaCy reads `attr` from this file, and does not write it. LOWER finds a word by any spelling.
            settings = {"mode": "default", "attr": int(ORTH if keeps_case(embedding.words) else LOWER)}
            Path(folder, "vocab/vectors.cfg").write_text(json.dumps(settings), "utf-8")
            Path(folder, "README.md").write_text(description.card, "utf-8", "replace")
            written = (path for path in Path(folder).rglob("*") if path.is_file())
            return {path.relative_to(folder).as_posix(): path.read_bytes() for path in written}

    def _blank_pipeline(self) -> Any:
        if not find_spec("spacy"):
            raise EmbedlabError("export_format=spacy needs spaCy: install embedlab with its extra `parse`.")
        import spacy

        try:
            return spacy.blank(self.language)
        except ImportError as error:
            raise EmbedlabError(
                f"spaCy cannot make a pipeline for export_language={self.language}: give a code such as de, "
                f"or xx for any ({' '.join(str(error).split())[:200]})."
            ) from error


def _keys(embedding: Embedding) -> dict[str, int]:
    """The row of each word, and then of its spellings in lower case, with a capital, and in capitals."""
    keys = {word: row for row, word in enumerate(embedding.words)}
    for variant in (str.lower, str.capitalize, str.upper):
        spellings = [key for key in map(variant, embedding.words) if key not in keys]
        rows = embedding.rows(spellings, fold=True).tolist()
        keys |= {key: row for key, row in zip(spellings, rows, strict=True) if row >= 0}
    return keys
