"""Notes and progress bars, on standard error so that standard output holds results alone."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from embedlab.inference.errors import visible

Update = Callable[[float, str], None]
"""Takes the share of the work that is done, from 0 to 1, and a few words on its state."""

said: set[str] = set()
"""The messages that `once` has printed."""

_SECONDS_BETWEEN_LINES = 10.0
_ENOUGH_TO_ESTIMATE = 0.01  # the share of the work, before which the time so far is mostly that of starting
_plain = False
_outer: Update | None = None  # the bar that stands for all others


def note(message: str) -> None:
    """Print a message, with its control characters escaped."""
    line = visible(message, "\n") + "\n"
    print(line, end="", file=sys.stderr, flush=True)  # in one piece, among other processes' lines


def step(message: str) -> None:
    """Print a line on one step of the work, unless a bar stands for all the steps."""
    if not _outer:
        note(message)


def once(message: str) -> None:
    """Print a message only the first time, however many jobs of a sweep give it."""
    if message not in said:
        said.add(message)
        note(message)


def warn(message: str) -> None:
    """Print a warning, once."""
    once(f"Warning: {message}")


def keep_plain() -> None:
    """From now on, show progress as plain lines in the place of bars."""
    global _plain
    _plain = True


@contextmanager
def folded_into(outer: Update = lambda done, state: None) -> Iterator[None]:
    """A block that shows no bars or steps, for the many jobs inside one that has a bar of its own.

    What its bars would show goes to `outer`.
    """
    global _outer
    before, _outer = _outer, outer
    try:
        yield
    finally:
        _outer = before


@contextmanager
def bar(title: str) -> Iterator[Update]:
    """Show a bar with the time left, and yield its update function. A log file gets plain lines instead."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    if outer := _outer:
        yield lambda done, state: outer(done, f"{title} {done:.0%}")
        return
    if _plain or not console.is_interactive:
        yield _lines(title)
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("left  {task.fields[state]}", markup=False),
    )
    options: dict[str, Any] = {
        "transient": True,
        "refresh_per_second": 4,
        "speed_estimate_period": math.inf,  # since a study's jobs end minutes apart
        "redirect_stdout": sys.stdout.isatty(),
    }
    with Progress(*columns, console=console, **options) as progress:
        task = progress.add_task(visible(title), total=1.0, state="")
        yield lambda done, state: progress.update(task, completed=done, state=visible(state))


def _lines(title: str) -> Update:
    """An update function that prints a line now and then, if anything has changed."""
    start = shown = time.monotonic()
    last = 0.0, ""

    def update(done: float, state: str) -> None:
        nonlocal shown, last
        now = time.monotonic()
        if 0 < done < 1 and (done, state) != last and now - shown >= _SECONDS_BETWEEN_LINES:
            shown, last = now, (done, state)
            left = timedelta(seconds=round((now - start) * (1 - done) / done))
            estimate = f", {left} left" if done >= _ENOUGH_TO_ESTIMATE else ""
            note(f"{title}: {done:.0%}{estimate}  {state}".rstrip())

    return update
