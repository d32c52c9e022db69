"""What a process that works for another must do."""

import os
import threading
import time
from functools import cache


@cache
def end_with_parent(parent: int) -> None:
    """A pool's workers would otherwise outlive a command that was killed, and keep their memory and locks."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getpid() != parent and os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
