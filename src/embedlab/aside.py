"""A call in a second process, while this one does something else that needs the GIL, such as an import."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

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
                process.stdin.write(pickle.dumps(function))
                process.stdin.flush()
            meanwhile()
            answer = process.stdout.read()
        finally:
            process.terminate()  # which lets a progress bar give the cursor back
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
    if not answer:
        raise EmbedlabError(f"The process that was {title} has ended early: is memory short?")
    result: T | Exception = pickle.loads(answer)
    if isinstance(result, Exception):
        raise result
    return result


def serve() -> None:
    """It ends with the process that started it."""
    function = pickle.load(sys.stdin.buffer)
    gc.set_threshold(100_000)
    gc.enable()
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        result = function()
    except KeyboardInterrupt:
        os._exit(1)
    except EmbedlabError as error:
        result = EmbedlabError(str(error))  # a subclass takes other arguments than those that it keeps
    except Exception as error:
        result = error
    sys.stdout.buffer.write(pickle.dumps(result))
    sys.stdout.flush()
    os._exit(0)
