"""The `embedlab` command."""

import atexit
import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module

from embedlab.cli import help
from embedlab.errors import EmbedlabError, suggest
from embedlab.system import interrupts
from embedlab.system.escapes import VisibleOutput

# The commands that Hydra runs. Each other has a module of its name.
_JOBS = "train", "evaluate", "export", "tag", "classify", "search", "parse"


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command line, by default that of the process. A fault exits with 1, and Ctrl-C with 130."""
    command, *arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII terminal has no ±
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    atexit.register(_leave_quickly)
    gc.set_threshold(20_000)  # Hydra makes many small objects, and the default of 700 searches them often
    try:
        with interrupts.watching(), redirect_stdout(VisibleOutput(sys.stdout)):
            _run_or_explain(command, arguments)
    except KeyboardInterrupt:
        print("Interrupted. The same command carries on from here.", file=sys.stderr)
        sys.exit(130)


def _run_or_explain(command: str, arguments: list[str]) -> None:
    try:
        _run(command, arguments)
        sys.stdout.flush()
    except Exception as error:
        from embedlab.cli import faults

        faults.stop(error)


def _leave_quickly() -> None:
    """Skip the last search for garbage, which takes a second. Triton would then list its objects as leaks."""
    gc.freeze()
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _run(command: str, arguments: list[str]) -> None:
    """Run the command. Each branch imports what it needs, so that help and faulty settings come at once."""
    if command in ("-h", "--help"):
        print(help.USAGE)
    elif command == "--version":
        from importlib.metadata import version

        print(f"embedlab {version('embedlab')}")
    elif command in ("-sc", "--shell-completion"):
        _complete(arguments)
    elif command not in help.COMMANDS:
        raise EmbedlabError(f"There is no command {command!r}: {suggest(command, help.COMMANDS)}")
    elif "-h" in arguments or "--help" in arguments:
        print(help.describe(command, arguments))
    elif command in _JOBS:
        import_module("embedlab.cli.launch").run(command, arguments)
    else:
        import_module(f"embedlab.cli.{command}").run(arguments)


def _complete(arguments: list[str]) -> None:
    """Install tab completion, or answer a shell, which names no command but gives the line in COMP_LINE."""
    typed = re.search(r"\bembedlab\s+([a-z]+)\s", os.environ.get("COMP_LINE", ""))
    command = typed[1] if typed else ""
    is_query = "query" in "".join(arguments)
    if command in (*_JOBS, "study", "neighbours") or not is_query:
        _run(command or "evaluate", ["-sc", *arguments])
    elif not typed:
        print(" ".join(help.COMMANDS))
