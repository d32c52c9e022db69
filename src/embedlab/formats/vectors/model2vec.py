"""Reading a model2vec model's folder, or that of a static model of sentence-transformers."""

from pathlib import Path
from typing import Any

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.inference.model_file import Contents
from embedlab.inference.pieces import Pieces
from embedlab.matrices import Matrix
from embedlab.system import hub
from embedlab.system.files import read_json

VERSION = 2  # raise it with any change to what `read` gives

_READ = "model.safetensors", "tokenizer.json", "config.json", "config_sentence_transformers.json"
PATTERNS = [f"{folder}{name}" for folder in ("", "0_StaticEmbedding/") for name in _READ] + ["modules.json"]
"""The files that a model may consist of."""

_SPACE = "\u2581"  # with which SentencePiece begins a word. A tokeniser without a decoder leaves it in


def is_folder(path: Path) -> bool:
    """Whether the path is a folder with the weights or the tokeniser of such a model."""
    return any((path / pattern).is_file() for pattern in PATTERNS if pattern.endswith(_READ[:2]))


def read(folder: Path, name: str) -> Contents:
    """The model in the folder, whose words are those that its tokeniser leaves in one piece."""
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
    spelt = [model.tokenizer.decode([piece]).replace(_SPACE, " ").strip() for piece in range(len(table))]
    words = list(dict.fromkeys(word for word in spelt if word.split() == [word]))
    rows = {word: ids[0] for word, ids in zip(words, model.tokenize(words), strict=True) if len(ids) == 1}
    rows = {word: row for word, row in rows.items() if spelt[row] == word}
    if not rows:
        raise EmbedlabError(f"The tokeniser of {name} leaves no word in one piece.")
    modules = _later_modules(folder, name)
    if (folder / "config.json").is_file():
        pieces = Pieces(table, model.tokenizer.to_str(), model.max_length, bool(model.normalize))
    else:
        pieces = _of_sentence_transformers(folder, name, table, normalize=bool(modules))
    return Contents(list(rows), table[list(rows.values())], pieces, {"file_format": "model2vec"})


def _later_modules(folder: Path, name: str) -> list[str]:
    """The modules that sentence-transformers applies after the mean. All but Normalize are refused."""
    try:
        modules = read_json(path) if (path := folder / "modules.json").is_file() else []
        kinds = [module["type"].rpartition(".")[2] for module in modules[1:]]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise EmbedlabError(f"The modules.json of {name} is damaged ({hub.cause(error)}).") from error
    if others := [kind for kind in kinds if kind != "Normalize"]:
        raise _more_than_a_table(name, f"the module {others[0]}")
    return kinds


def _of_sentence_transformers(folder: Path, name: str, table: Matrix, *, normalize: bool) -> Pieces:
    """The pieces of a model of that library, which shortens a text only where its tokeniser says so."""
    from tokenizers import Tokenizer

    if any((read_json(folder / _READ[-1]).get("prompts") or {}).values()):
        raise _more_than_a_table(name, "prompts")
    paths = (folder / pattern for pattern in PATTERNS if pattern.endswith("tokenizer.json"))
    splitter = Tokenizer.from_file(str(next(path for path in paths if path.is_file())))
    splitter.no_padding()
    longest = (splitter.truncation or {}).get("max_length")
    return Pieces(table, splitter.to_str(), longest, normalize, counts_unknown=True)


def _more_than_a_table(name: str, what: str) -> EmbedlabError:
    return EmbedlabError(
        f"{name} has {what}, which word vectors cannot apply: score it with embedding=teacher "
        f"teacher={name}, or make vectors of it with embedding=distilled."
    )
