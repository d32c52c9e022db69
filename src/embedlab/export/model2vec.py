"""model2vec's folder, which sentence-transformers loads too."""

import json

import numpy as np
import safetensors.numpy

from embedlab.export.card import Description
from embedlab.export.precision import narrowed
from embedlab.export.word_pieces import as_pieces
from embedlab.export.writer import FolderWriter
from embedlab.inference.embedding import Embedding, PieceEmbedding
from embedlab.inference.folding import keeps_case
from embedlab.inference.tensors import SCALES

_MODULES = [  # of sentence-transformers. The second is only for a model that normalises
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]


class Model2VecWriter(FolderWriter):
    format = "model2vec"
    other_files = "tokenizer.json", "config.json", "modules.json", "README.md"
    has_precisions = True

    def losses(self, embedding: Embedding) -> list[str]:
        if isinstance(embedding, PieceEmbedding):
            return []
        lost = ["the exact vectors for unseen words"] if embedding.unseen else []
        lost.append("the exact vectors for words with signs in them")
        if keeps_case(embedding.words):
            lost.append("finding a word in any case")
        return lost

    def contents(self, embedding: Embedding, description: Description) -> dict[str, bytes]:
        pieces = embedding.pieces if isinstance(embedding, PieceEmbedding) else as_pieces(embedding)
        tensors = narrowed({"embeddings": np.ascontiguousarray(pieces.table)}, self.precision)
        if f"embeddings{SCALES}" in tensors:  # model2vec multiplies each row by its weight
            tensors["weights"] = tensors.pop(f"embeddings{SCALES}")
        config = {
            "model_type": "model2vec",
            "architectures": ["StaticModel"],
            "hidden_dim": embedding.dim,
            "normalize": pieces.normalize,
            "max_length": pieces.longest,
            "embedding_dtype": self.precision,
        }
        return {
            "model.safetensors": safetensors.numpy.save(tensors),
            "tokenizer.json": pieces.tokeniser.encode(errors="replace"),
            "config.json": json.dumps(config).encode(),
            "modules.json": json.dumps(_MODULES if pieces.normalize else _MODULES[:1]).encode(),
            "README.md": description.card.encode(errors="replace"),
        }
