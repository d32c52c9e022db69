"""Ending a worker process together with its parent."""

import os
import threading
import time
from functools import cache


@cache
def end_with_parent(parent: int) -> None:
    """Start a thread that ends this process once the process `parent` has gone.

    A pool's workers would otherwise outlive a command that was killed, and keep their memory and locks.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getpid() != parent and os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
