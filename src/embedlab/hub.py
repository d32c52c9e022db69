"""Models that are named by a folder, or as `owner/name` or `owner/name@revision` on the Hugging Face Hub."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from embedlab.errors import EmbedlabError

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")


class Revision(NamedTuple):
    repository: str
    commit: str


def is_name(name: str) -> bool:
    """A path into a folder that exists is taken for a path, so that a mistyped one is not sent anywhere."""
    return bool(_NAME.fullmatch(name)) and not Path(name.partition("/")[0]).exists()


def is_offline() -> bool:
    """Whether the user has forbidden all downloads."""
    return os.environ.get("EMBEDLAB_OFFLINE", "").lower() not in ("", "0", "false")


def cause(error: Exception) -> str:
    """The first sentence of a library's error."""
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__


@cache
def revision(name: str, key: str) -> Revision:
    """The Hub's, or without a network that of the cached copy. `key` is the setting that gave the name."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    repository, _, wanted = name.partition("@")
    fetch = partial(hf_hub_download, repository, revision=wanted or None, local_files_only=is_offline())
    with fetching(name, key):
        try:
            path = fetch("config.json")
        except Exception as error:
            if not isinstance(error, RemoteEntryNotFoundError) and not is_offline():
                raise
            path = fetch("modules.json")  # a static model of sentence-transformers has no other
    return Revision(repository, Path(path).parent.name)


@contextmanager
def fetching(name: str, key: str) -> Iterator[None]:
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it would report each try
    try:
        with disable_progress_bars():
            yield
    except (EmbedlabError, MemoryError):
        raise
    except Exception as error:  # the Hub's client passes on those of its HTTP library
        raise EmbedlabError(
            f"{name} is no folder, is not in the cache, and could not be fetched from the Hugging Face Hub "
            f"({cause(error)}): check the name and the network, or download it elsewhere with `hf download "
            f"{name.partition('@')[0]} --local-dir FOLDER` and give {key}=FOLDER."
        ) from error
