"""The `embedlab` command."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from embedlab.cli import help
from embedlab.errors import EmbedlabError, suggest


def main(argv: Sequence[str] | None = None) -> None:
    command, *arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII terminal has no ±
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    atexit.register(_leave_quickly)
    try:
        _run(command, arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Interrupted. The same command carries on from here.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        from embedlab.cli import faults

        faults.stop(error)


def _leave_quickly() -> None:
    """Skip the last search for garbage, which takes a second. Triton would then list its objects as leaks."""
    gc.freeze()
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _run(command: str, arguments: list[str]) -> None:
    """Each branch imports what it needs, so that help and faults in the settings come at once."""
    if command in ("-h", "--help"):
        print(help.USAGE)
    elif command == "--version":
        from importlib.metadata import version

        print(f"embedlab {version('embedlab')}")
    elif command not in help.COMMANDS:
        raise EmbedlabError(f"There is no command {command!r}: {suggest(command, help.COMMANDS)}")
    elif "-h" in arguments or "--help" in arguments:
        print(help.describe(command, arguments))
    elif command in ("study", "report", "dashboard", "store"):
        import_module(f"embedlab.cli.{command}").run(arguments)
    else:
        from embedlab.cli import hydra_app

        hydra_app.run(command, arguments)
