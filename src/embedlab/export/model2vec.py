"""model2vec's folder, which sentence-transformers loads too: writing one, and opening any."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.export import Contents
from embedlab.formats.vectors.tensors import SCALES, narrowed
from embedlab.inference.folding import keeps_case
from embedlab.inference.pieces import Pieces
from embedlab.inference.pooling import Pooling
from embedlab.matrices import Matrix
from embedlab.system import hub
from embedlab.system.files import read_json

FILES = ["model.safetensors", "tokenizer.json", "config.json", "modules.json", "README.md"]
_READ = *FILES[:3], "config_sentence_transformers.json"
PATTERNS = [f"{folder}{name}" for folder in ("", "0_StaticEmbedding/") for name in _READ] + ["modules.json"]
VERSION = 2  # raise it with any change to what `read` gives

_UNKNOWN = "[UNK]"  # model2vec leaves it out, and in sentence-transformers it adds zeros
_SPACE = "\u2581"  # with which SentencePiece begins a word. A tokeniser without a decoder leaves it in


def is_folder(path: Path) -> bool:
    return any((path / pattern).is_file() for pattern in PATTERNS if pattern.endswith(_READ[:2]))


def files(contents: Contents, precision: str) -> dict[str, bytes]:
    """The weights of pooling are multiplied into the rows. Those of int8 are model2vec's `weights`."""
    normalize = False
    if isinstance(pieces := contents.unseen, Pieces):
        normalize = pieces.normalize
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
    config |= {"normalize": normalize, "max_length": longest, "embedding_dtype": precision}
    modules = [{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]
    if normalize:
        modules.append(
            {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"}
        )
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
    return Contents(
        list(rows), table[list(rows.values())], pieces, {"provenance": {"file_format": "model2vec"}}
    )


def _later_modules(folder: Path, name: str) -> list[str]:
    """What sentence-transformers does to the mean of the pieces. Only Normalize is not refused."""
    try:
        modules = read_json(path) if (path := folder / "modules.json").is_file() else []
        kinds = [module["type"].rpartition(".")[2] for module in modules[1:]]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise EmbedlabError(f"The modules.json of {name} is damaged ({hub.cause(error)}).") from error
    if others := [kind for kind in kinds if kind != "Normalize"]:
        raise _more_than_a_table(name, f"the module {others[0]}")
    return kinds


def _of_sentence_transformers(folder: Path, name: str, table: Matrix, *, normalize: bool) -> Pieces:
    """Unlike model2vec, that library cuts a text only where its tokeniser says so."""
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
