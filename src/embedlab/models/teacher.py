"""A sentence-transformers model, from a folder or from the Hugging Face Hub."""

import importlib.util
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from embedlab import hub, progress
from embedlab.digests import digest
from embedlab.errors import EmbedlabError
from embedlab.files import expand
from embedlab.formats.paths import files_below
from embedlab.matrices import Matrix

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"

_BATCH, _BATCHES_A_STEP = 64, 8
_OTHER_RUNTIMES = {"onnx", "openvino"}  # folders of copies that are not loaded


@dataclass(frozen=True)
class Teacher:
    name: str
    threads: int = 1

    def identity(self, memo: Path | None = None) -> dict[str, Any]:
        """Its commit on the Hub, or the content of its folder."""
        if not importlib.util.find_spec("sentence_transformers"):
            raise EmbedlabError(
                "A teacher needs sentence-transformers: install embedlab with its extra `distill`."
            )
        if (folder := expand(self.name)).is_dir():
            files = (path.relative_to(folder) for path in files_below(folder))
            used = (name for name in files if name.parts[0] not in _OTHER_RUNTIMES)
            return {"sha256": {name.as_posix(): digest(folder / name, memo) for name in used}}
        if not hub.is_name(self.name):
            raise EmbedlabError(
                f"teacher={self.name} is no folder, and no name on the Hub such as {DEFAULT}."
            )
        return hub.revision(self.name, "teacher")._asdict()

    def encode(self, texts: Sequence[str], update: progress.Update | None = None) -> Matrix:
        """Texts of like length share a batch, so that little of it is padding."""
        import torch

        if update is None:
            with progress.bar("teacher") as update:
                return self.encode(texts, update)
        model, parts = self._model, []
        torch.set_num_threads(self.threads)
        order = np.argsort([-len(text) for text in texts], kind="stable")
        for start in range(
            0, len(order), size := _BATCH * _BATCHES_A_STEP * (1 + 7 * (model.device.type != "cpu"))
        ):
            some = [texts[at] for at in order[start : start + size]]
            parts.append(model.encode(some, batch_size=size // _BATCHES_A_STEP, show_progress_bar=False))
            update(min((start + size) / len(order), 1), "")
        vectors: Matrix = np.concatenate(parts, dtype=np.float32)[np.argsort(order)]
        if not np.isfinite(vectors).all():
            raise EmbedlabError(f"teacher={self.name} gives NaN or infinity: choose another.")
        return vectors

    def licence(self) -> str | None:
        """As its model card states it."""
        from huggingface_hub import hf_hub_download, metadata_load

        with suppress(Exception):  # it has no card, or one that is no YAML, or the network has gone
            card = expand(self.name) / "README.md"
            if not card.parent.is_dir():
                repository, commit = hub.revision(self.name, "teacher")
                card = Path(
                    hf_hub_download(repository, card.name, revision=commit, local_files_only=hub.is_offline())
                )
            return str((metadata_load(card) or {})["license"])
        return None

    @property
    def arithmetic(self) -> str:
        """Recorded, and not hashed."""
        return f"{self._model.device.type} {str(next(self._model.parameters()).dtype).removeprefix('torch.')}"

    @property
    def _model(self) -> Any:
        return _load(self.name, repr(self.identity()))


@lru_cache(1)
def _load(name: str, identity: str) -> Any:
    """On a GPU if there is one. In bfloat16 where the hardware has it, which is about three times as fast."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    from embedlab.training.module import cpu_has_bfloat16

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    options: dict[str, Any] = {"model_kwargs": {"use_safetensors": True}}  # the other kind is a pickle
    if expand(name).is_dir():
        try:
            model = SentenceTransformer(str(expand(name)), local_files_only=True, **options)
        except Exception as error:  # each of its libraries has errors of its own
            raise EmbedlabError(
                f"teacher={name} is no sentence-transformers model with weights in .safetensors "
                f"({hub.cause(error)})."
            ) from error
    else:
        repository, commit = hub.revision(name, "teacher")
        with hub.fetching(name, "teacher"):
            model = SentenceTransformer(
                repository, revision=commit, local_files_only=hub.is_offline(), **options
            )
    if model.device.type == "cuda":
        halved = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        halved = model.device.type == "cpu" and cpu_has_bfloat16()
    return model.to(torch.bfloat16) if halved else model
