"""model2vec's folder, which sentence-transformers loads too: writing one, and opening any."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from embedlab import hub
from embedlab.errors import EmbedlabError
from embedlab.folding import keeps_case
from embedlab.formats.vectors.export import Contents
from embedlab.formats.vectors.tensors import SCALES, narrowed
from embedlab.pieces import Pieces
from embedlab.pooling import Pooling

FILES = ["model.safetensors", "tokenizer.json", "config.json", "modules.json", "README.md"]
_READ = *FILES[:3], "config_sentence_transformers.json"
PATTERNS = [f"{folder}{name}" for folder in ("", "0_StaticEmbedding/") for name in _READ]

_UNKNOWN = "[UNK]"  # model2vec leaves it out, and in sentence-transformers it adds zeros


def is_folder(path: Path) -> bool:
    return any((path / pattern).is_file() for pattern in PATTERNS if pattern.endswith(_READ[:2]))


def files(contents: Contents, precision: str) -> dict[str, bytes]:
    """The weights of pooling are multiplied into the rows. Those of int8 are model2vec's `weights`."""
    if isinstance(pieces := contents.unseen, Pieces):
        table, splitter, longest = pieces.table, pieces.tokeniser, pieces.longest
    else:
        rows = np.flatnonzero([word != _UNKNOWN for word in contents.words])
        weights = Pooling(**contents.records["pooling"]).weights(rows)[:, None]
        table = np.pad(weights * contents.vectors[rows], ((0, 1), (0, 0)))
        splitter, longest = _tokeniser([contents.words[row] for row in rows.tolist()]), None
    tensors = narrowed({"embeddings": np.ascontiguousarray(table)}, precision)
    if (scales := tensors.pop(f"embeddings{SCALES}", None)) is not None:
        tensors["weights"] = scales
    config = {"model_type": "model2vec", "architectures": ["StaticModel"], "hidden_dim": table.shape[1]}
    config |= {"normalize": False, "max_length": longest, "embedding_dtype": precision}
    modules = [{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]
    texts = splitter, json.dumps(config), json.dumps(modules), contents.records["card"]
    content = [safetensors.numpy.save(tensors), *(text.encode(errors="replace") for text in texts)]
    return dict(zip(FILES, content, strict=True))


def _tokeniser(words: Sequence[str]) -> str:
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

    from embedlab.formats import tokeniser

    splitter = Tokenizer(models.WordLevel({word: at for at, word in enumerate([*words, _UNKNOWN])}, _UNKNOWN))
    steps = [normalizers.NFC(), *[normalizers.Lowercase()] * (not keeps_case(words))]
    steps += [normalizers.Replace(Regex(signs), plain) for signs, plain in tokeniser.PORTABLE_PLAIN.items()]
    splitter.normalizer = normalizers.Sequence(steps)
    splitter.pre_tokenizer = pre_tokenizers.Split(Regex(tokeniser.PORTABLE), "removed", invert=True)
    return str(splitter.to_str())


def read(folder: Path, name: str) -> Contents:
    """Its words are those that its tokeniser leaves in one piece."""
    from model2vec import StaticModel

    try:
        model: Any = StaticModel.from_pretrained(folder)
    except Exception as error:  # each of its libraries has errors of its own
        raise EmbedlabError(
            f"{name} is no whole model2vec model ({hub.cause(error)}). For a transformer, write "
            f"embedding=distilled teacher={name}."
        ) from error
    table = model.embedding if model.token_mapping is None else model.embedding[model.token_mapping]
    table = np.asarray(table * (1 if model.weights is None else model.weights[:, None]), np.float32)
    spelt = (model.tokenizer.decode([piece]).strip() for piece in range(len(table)))
    words = list(dict.fromkeys(word for word in spelt if word.split() == [word]))
    rows = {word: ids[0] for word, ids in zip(words, model.tokenize(words), strict=True) if len(ids) == 1}
    rows = {word: row for word, row in rows.items() if model.tokenizer.decode([row]).strip() == word}
    if not rows:
        raise EmbedlabError(f"The tokeniser of {name} leaves no word in one piece.")
    pieces = Pieces(table, model.tokenizer.to_str(), model.max_length)
    return Contents(
        list(rows), table[list(rows.values())], pieces, {"provenance": {"file_format": "model2vec"}}
    )
