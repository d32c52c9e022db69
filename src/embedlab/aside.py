"""A call in a second process, while this one does something else that needs the GIL, such as an import."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from embedlab import progress
from embedlab.errors import EmbedlabError

T = TypeVar("T")

_PROGRAM = "import gc, sys; gc.disable(); sys.path[:] = {path!r}; from {module} import serve; serve()"
started: list[subprocess.Popen[bytes]] = []


def start(module: str) -> subprocess.Popen[bytes]:
    """A process that runs the module's `serve`, out of the reach of Ctrl-C, which is this one's to answer."""
    command = [sys.executable, "-W", "ignore", "-c", _PROGRAM.format(path=sys.path, module=module)]
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": ""}  # or two lists of imports would be mixed
    started.append(
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
        )
    )
    return started[-1]


def call(function: Callable[[], T], meanwhile: Callable[[], object], title: str) -> T:
    """What the function returns or raises."""
    with start(__name__) as process:
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(pickle.dumps((function, progress.is_plain())))
                process.stdin.flush()
            meanwhile()
            answer = process.stdout.read()
            process.wait()
        finally:
            process.terminate()  # which lets a progress bar give the cursor back
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
    if not answer:
        advice = ": is memory short?" if process.returncode == -9 else "."
        raise EmbedlabError(
            f"The process that was {title} has ended early, with status {process.returncode}{advice}"
        )
    result: T | Exception = pickle.loads(answer)
    if isinstance(result, Exception):
        raise result
    return result


def end_with_parent() -> None:
    """For a process whose standard input is a pipe from the one that started it, with no more to read."""
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()


def serve() -> None:
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints is no part of it
    function, is_plain = pickle.load(sys.stdin.buffer)
    if is_plain:
        progress.keep_plain()
    gc.set_threshold(100_000)
    gc.enable()
    end_with_parent()
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        result = function()
    except KeyboardInterrupt:
        os._exit(1)
    except EmbedlabError as error:
        result = EmbedlabError(str(error))  # a subclass takes other arguments than those that it keeps
    except Exception as error:
        (result := error).add_note(traceback.format_exc())
    answer.write(pickle.dumps(result))
    answer.flush()
    os._exit(0)
