"""Models that are named by a folder, or as `owner/name` or `owner/name@revision` on the Hugging Face Hub."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from embedlab.errors import EmbedlabError
from embedlab.system.files import expand

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")


class Revision(NamedTuple):
    repository: str
    commit: str


def is_name(name: str) -> bool:
    """Whether the text is a name on the Hub.

    One that leads into an existing folder is taken for a path, so that a mistyped path is not sent anywhere.
    """
    return bool(_NAME.fullmatch(name)) and not Path(name.partition("/")[0]).exists()


def is_model_name(name: str) -> bool:
    """Whether a text that might also name a file is a name on the Hub. A file's would end in a suffix."""
    return is_name(name) and not Path(name.partition("@")[0]).suffix[1:2].isalpha()


def is_offline() -> bool:
    """Whether the user has forbidden all downloads."""
    return os.environ.get("EMBEDLAB_OFFLINE", "").lower() not in ("", "0", "false")


def cause(error: BaseException) -> str:
    """The first sentence of a library's error."""
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__


@cache
def revision(name: str, key: str) -> Revision:
    """The model's commit on the Hub, or without a network in the cache. `key` is its setting."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    repository, _, wanted = name.partition("@")
    options: dict[str, Any] = {"revision": wanted or None, "local_files_only": is_offline()}
    with fetching(name, key):
        try:
            path = hf_hub_download(repository, "config.json", **options)
        except EntryNotFoundError:  # a static model of sentence-transformers has none
            path = hf_hub_download(repository, "modules.json", **options)
    return Revision(repository, Path(path).parent.name)


def optional_file(name: str, key: str, file: str) -> Path | None:
    """The path of that file in a folder or a model on the Hub, or None. Offline, the cache decides."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    folder = expand(name)
    if folder.is_dir():
        return folder / file if (folder / file).is_file() else None
    repository, commit = revision(name, key)
    with fetching(name, key):
        try:
            return Path(hf_hub_download(repository, file, revision=commit, local_files_only=is_offline()))
        except EntryNotFoundError:
            return None


@contextmanager
def fetching(name: str, key: str, otherwise: str = "could not be opened") -> Iterator[None]:
    """A block whose errors become an EmbedlabError that says what to do about the model `name`.

    `otherwise` is what is said of the model if the error does not come from the Hub.
    """
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it would report each try
    try:
        with disable_progress_bars():
            yield
    except (EmbedlabError, MemoryError):
        raise
    except Exception as error:  # each library passes on those of the one below it
        fault = _fault(error, name, key) or f"{otherwise} ({cause(error)})"
        raise EmbedlabError(f"{name} {fault}.") from error


def _fault(error: BaseException, name: str, key: str) -> str | None:
    """What the Hub or the network did, as the rest of a sentence, or None if the error is of neither."""
    from huggingface_hub import errors, is_offline_mode

    chain = [error]
    while earlier := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(earlier)

    def found(*kinds: type[Exception]) -> bool:
        return any(isinstance(link, kinds) for link in chain)

    repository, _, wanted = name.partition("@")
    download = f"hf download {repository} --revision {wanted}" if wanted else f"hf download {repository}"
    by_hand = f"download it elsewhere with `{download} --local-dir FOLDER` and give {key}=FOLDER"
    absent = "is no folder, is not in the cache"
    log_in = "run `hf auth login`"
    if found(errors.GatedRepoError):
        return f"is a gated model: ask for access at huggingface.co/{repository}, and {log_in}"
    if found(errors.RevisionNotFoundError):
        return f"names the revision {wanted!r}, which {repository} does not have"
    if found(errors.RepositoryNotFoundError):
        return f"is no folder or model on the Hugging Face Hub: check the name, or if it is private {log_in}"
    is_forbidden = is_offline() or is_offline_mode()
    if is_forbidden and found(errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled):
        variable = "EMBEDLAB_OFFLINE" if is_offline() else "HF_HUB_OFFLINE"
        return f"{absent}, and {variable} forbids a download: unset that, or {by_hand}"
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return "is on the Hugging Face Hub, but is no model of sentence-transformers or model2vec"
    for link in chain:
        if isinstance(link, errors.HfHubHTTPError) and not isinstance(link, errors.EntryNotFoundError):
            return f"was refused by the Hugging Face Hub ({cause(link)}): try again, or {by_hand}"
    if found(errors.LocalEntryNotFoundError, ConnectionError, TimeoutError):
        return f"{absent}, and the Hugging Face Hub cannot be reached: check the network, or {by_hand}"
    return None
