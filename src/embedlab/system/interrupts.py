"""Making sure that Ctrl-C and SIGTERM stop a command.

KeyboardInterrupt is raised wherever Python happens to be. In `__del__`, or in a callback from C such as
llvmlite's, it is dropped; a library may catch it, or raise an error of its own in its place. So the signal is
noted apart from the exception, which is raised again until the command has ended.
"""

import signal
import socket
import sys
import threading
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

_SECONDS_BETWEEN_TRIES = 0.1


class _Watch:
    """Notes the signals that ask a command to stop, and raises KeyboardInterrupt until it has."""

    def __init__(self, signals: socket.socket) -> None:
        self.ended = threading.Event()
        self._signals = signals  # from which each signal's number can be read
        self._asked = False
        self._repeating = False

    def asked(self) -> bool:
        """Whether SIGINT or SIGTERM has come."""
        with suppress(BlockingIOError):
            if {signal.SIGINT, signal.SIGTERM}.intersection(self._signals.recv(4096)):
                self._asked = True
        return self._asked

    def handle(self, number: int, frame: Any) -> None:
        """Handle SIGINT. A repeat lets the clean-up after an exception finish; a second Ctrl-C does not."""
        repeated = self._repeating
        self._repeating = False
        self._asked = True
        if not (self.ended.is_set() or (repeated and sys.exception())):
            raise KeyboardInterrupt

    def repeat(self, thread: int) -> None:
        """Once a signal has come, send SIGINT to the thread again and again until the watch has ended.

        Another handler, such as that of a checkpoint, is left to stop in its own time.
        """
        while not self.ended.wait(_SECONDS_BETWEEN_TRIES):
            if self.asked() and signal.getsignal(signal.SIGINT) == self.handle:
                self._repeating = True
                if sys.platform == "win32":
                    interrupt_main()
                else:
                    signal.pthread_kill(thread, signal.SIGINT)  # which also ends a sleep


_watches: list[_Watch] = []


@contextmanager
def watching() -> Iterator[None]:
    """A block that ends soon, and with KeyboardInterrupt, if Ctrl-C or SIGTERM comes within it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with ExitStack() as stack:
        reader, writer = map(stack.enter_context, socket.socketpair())
        reader.setblocking(False)
        writer.setblocking(False)
        # Python writes each signal's number there, whichever handler is in place.
        old_descriptor = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
        stack.callback(signal.set_wakeup_fd, old_descriptor)
        watch = _Watch(reader)
        _watches.append(watch)
        stack.callback(_watches.pop)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, watch.handle)
            stack.callback(signal.signal, signal.SIGINT, signal.default_int_handler)
        report = sys.unraisablehook
        stack.callback(setattr, sys, "unraisablehook", report)
        sys.unraisablehook = lambda lost: None if lost.exc_type is KeyboardInterrupt else report(lost)
        repeater = threading.Thread(target=watch.repeat, args=[threading.get_ident()], daemon=True)
        repeater.start()
        try:
            yield
        finally:
            watch.ended.set()
            repeater.join()
            check()


@contextmanager
def deferred() -> Iterator[None]:
    """A block of a few steps that must not be parted: Ctrl-C and SIGTERM wait until it has ended."""
    if threading.current_thread() is not threading.main_thread():  # signals reach no other
        yield
        return
    waiting: list[int] = []
    # A handler that is None is not Python's, and could not be put back.
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not None]
    handlers = {number: signal.signal(number, lambda number, _: waiting.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if waiting:
            signal.raise_signal(waiting[0])


def check(error: BaseException | None = None) -> None:
    """Raise KeyboardInterrupt if a signal has come, or if `error` was raised in the place of one."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    if error or any(watch.asked() for watch in _watches):
        raise KeyboardInterrupt
