"""The defaults that an export of ours brings with it, so that `embedding=file` scores it as it was scored."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig

from embedlab.errors import EmbedlabError
from embedlab.system.files import expand


def scoring(name: Any) -> dict[str, Any]:
    """`effort`, `unknown` and `data`, where they are not those of any file. The job reports a bad one."""
    if not (isinstance(name, str) and name.lower().endswith(".safetensors")):
        return {}
    from embedlab.inference.model_file import ModelFile

    has_moved = HydraConfig.initialized() and HydraConfig.get().job.chdir
    with suppress(EmbedlabError, OSError, TypeError, ValueError):
        path = Path(HydraConfig.get().runtime.cwd if has_moved else "", expand(name))
        return dict(ModelFile(path, mmap=True).records.get("scoring", {})) if path.is_file() else {}
    return {}
