"""A sentence-transformers model, from a folder or from the Hugging Face Hub."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.formats.paths import files_below
from embedlab.matrices import Matrix
from embedlab.system import hub, progress
from embedlab.system.digests import digest
from embedlab.system.files import expand, read_json

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"

_BATCH_ON_CPU, _BATCH_ON_GPU = 1536, 32_768  # tokens
_COUNTED_AT_ONCE = 1024  # texts
_OTHER_RUNTIMES = {"onnx", "openvino"}  # folders of copies that are not loaded


@dataclass(frozen=True)
class Teacher:
    """A transformer that encodes texts. It is loaded only when it first has to."""

    name: str
    threads: int = 1
    query_prompt: str | None = None  # None: the one that it declares, if any
    document_prompt: str | None = None

    def identity(self, memo: Path | None = None) -> dict[str, Any]:
        """What shapes the teacher's vectors, for a store key: its files, and its prompts if it has any."""
        files = self._files(memo)
        return {**files, "prompts": self.prompts} if any(self.prompts.values()) else files

    @property
    def settings(self) -> dict[str, str]:
        """The teacher's name and the prompts that were given, under their keys in the config."""
        prompts = {
            "teacher_prompts.query": self.query_prompt,
            "teacher_prompts.document": self.document_prompt,
        }
        return {"teacher": self.name} | {key: prompt for key, prompt in prompts.items() if prompt is not None}

    @cached_property
    def prompts(self) -> dict[str, str]:
        """What goes before a `query`, and before a `document`, which is any other text."""
        path = hub.optional_file(self.name, "teacher", "config_sentence_transformers.json")
        try:
            config = read_json(path) if path else {}
            declared = {name: prompt for name, prompt in (config.get("prompts") or {}).items() if prompt}
        except (ValueError, AttributeError) as error:
            raise EmbedlabError(f"{path} is damaged ({hub.cause(error)}).") from error

        def prompt(given: str | None, *names: str) -> str:
            if given is not None:
                return given
            for name in (*names, config.get("default_prompt_name")):
                if name in declared:
                    return str(declared[name])
            return ""

        return {
            "query": prompt(self.query_prompt, "query"),
            "document": prompt(self.document_prompt, "document", "passage", "corpus"),
        }

    def _files(self, memo: Path | None = None) -> dict[str, Any]:
        """What identifies the teacher's files: its commit on the Hub, or the digests of its folder."""
        if not importlib.util.find_spec("sentence_transformers"):
            raise EmbedlabError(
                "A teacher needs sentence-transformers: install embedlab with its extra `distill`."
            )
        folder = expand(self.name)
        if folder.is_dir():
            files = (path.relative_to(folder) for path in files_below(folder))
            used = (name for name in files if name.parts[0] not in _OTHER_RUNTIMES)
            return {"sha256": {name.as_posix(): digest(folder / name, memo) for name in used}}
        if not hub.is_name(self.name):
            raise EmbedlabError(
                f"teacher={self.name} is no folder, and no name on the Hub such as {DEFAULT}."
            )
        return hub.revision(self.name, "teacher")._asdict()

    def encode(self, texts: Sequence[str], update: progress.Update | None = None) -> Matrix:
        """The vectors of documents, or of texts that are compared with their like."""
        return self._encoded(
            partial(self._model.encode_document, prompt=self.prompts["document"]), texts, update
        )

    def encode_queries(self, texts: Sequence[str]) -> Matrix:
        return self._encoded(partial(self._model.encode_query, prompt=self.prompts["query"]), texts)

    def _encoded(
        self, encode: Callable[..., Any], texts: Sequence[str], update: progress.Update | None = None
    ) -> Matrix:
        """The vectors that `encode` gives. Texts of like length share a batch, so that little is padding."""
        import torch

        if update is None:
            with progress.bar("teacher") as update:
                return self._encoded(encode, texts, update)
        budget = _BATCH_ON_CPU if self._model.device.type == "cpu" else _BATCH_ON_GPU
        torch.set_num_threads(self.threads)
        lengths = np.fromiter(self._lengths(texts), np.int64)
        order = np.argsort(-lengths, kind="stable")
        parts, start = [], 0
        while start < len(order):
            size = max(1, budget // max(1, int(lengths[order[start]])))
            batch = [texts[at] for at in order[start : start + size]]
            parts.append(encode(batch, batch_size=size, show_progress_bar=False))
            start += len(batch)
            update(start / len(order), "")
        vectors: Matrix = np.concatenate(parts, dtype=np.float32)[np.argsort(order)]
        if not np.isfinite(vectors).all():
            raise EmbedlabError(f"teacher={self.name} gives NaN or infinity: choose another.")
        return vectors

    def _lengths(self, texts: Sequence[str]) -> Iterator[int]:
        """The number of the teacher's tokens in each text. A static teacher pads nothing, and counts as 1."""
        tokeniser = self._model.tokenizer
        if not callable(tokeniser):
            yield from repeat(1, len(texts))
            return
        for start in range(0, len(texts), _COUNTED_AT_ONCE):
            some = list(texts[start : start + _COUNTED_AT_ONCE])
            yield from map(len, tokeniser(some, truncation=True)["input_ids"])

    def licence(self) -> str | None:
        """The licence that the teacher's model card states, or None."""
        from huggingface_hub import metadata_load

        with suppress(Exception):  # it has no card, or one that is no YAML, or the network has gone
            if card := hub.optional_file(self.name, "teacher", "README.md"):
                return str((metadata_load(card) or {})["license"])
        return None

    @property
    def arithmetic(self) -> str:
        """The device and the number type that the teacher runs in. They are recorded, and not hashed."""
        return f"{self._model.device.type} {str(next(self._model.parameters()).dtype).removeprefix('torch.')}"

    @property
    def _model(self) -> Any:
        return _load(self.name, repr(self._files()))


@lru_cache(1)
def _load(name: str, identity: str) -> Any:
    """Load the model, on a GPU if there is one. `identity` serves only as a key of the cache.

    It runs in bfloat16 where the hardware has that, which is about three times as fast.
    """
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    from embedlab.training.module import cpu_has_bfloat16

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    options: dict[str, Any] = {"model_kwargs": {"use_safetensors": True}}  # the other kind is a pickle
    fault = "is no sentence-transformers model with weights in .safetensors"
    if expand(name).is_dir():
        try:
            model = SentenceTransformer(str(expand(name)), local_files_only=True, **options)
        except Exception as error:  # each of its libraries has errors of its own
            raise EmbedlabError(f"teacher={name} {fault} ({hub.cause(error)}).") from error
    else:
        repository, commit = hub.revision(name, "teacher")
        with hub.fetching(name, "teacher", fault):
            model = SentenceTransformer(
                repository, revision=commit, local_files_only=hub.is_offline(), **options
            )
    if model.device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = model.device.type == "cpu" and cpu_has_bfloat16()
    return model.to(torch.bfloat16) if has_bfloat16 else model
