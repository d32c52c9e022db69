"""One sentence for each fault that is the user's or the machine's, whichever library raised it."""

import os
import sys
from typing import NoReturn

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from embedlab.config.compose import unresolved
from embedlab.errors import EmbedlabError
from embedlab.inference.errors import visible
from embedlab.system import interrupts


def stop(error: Exception) -> NoReturn:
    """End the process with the error's sentence, or for a bug of ours with its traceback."""
    if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    sentence = explain(error)
    if sentence is None:
        raise error
    sys.exit(visible(f"Error: {sentence}", "\n"))


def explain(error: BaseException) -> str | None:
    """The sentence that tells the user of an error, or None for a bug of ours, which deserves its traceback.

    An error that follows from Ctrl-C is no fault, and no failure of one job: KeyboardInterrupt is raised.
    """
    interrupts.check(error)
    first_line = str(error).strip().partition("\n")[0]
    if isinstance(error, EmbedlabError):
        return str(error)
    if isinstance(error, OSError) and not isinstance(error, HydraException):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and _is_out_of_memory(first_line)):
        return "There is not enough memory: lower dim or a batch size, or raise min_count."
    if isinstance(error, HydraException | OmegaConfBaseException):
        return unresolved(error)
    return None


def _is_out_of_memory(message: str) -> bool:
    return "can't allocate memory" in message or "out of memory" in message
