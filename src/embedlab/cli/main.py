"""The `embedlab` command."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from embedlab import progress
from embedlab.errors import EmbedlabError, suggest

_USAGE = """\
usage: embedlab COMMAND [key=value ...]

  study      random, five models and six combinations, on every task that the data has
  train      train one embedding
  evaluate   score an embedding on a task; with -m, a sweep

`embedlab COMMAND --help` lists the choices and settings."""


def main(argv: Sequence[str] | None = None) -> None:
    command, *arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"embedlab {version('embedlab')}" if command == "--version" else _USAGE)
        return
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    from embedlab.cli import faults, hydra_app, study

    try:
        if command == "study":
            study.run(arguments)
        elif command in ("train", "evaluate"):
            hydra_app.run(command, arguments)
        else:
            raise EmbedlabError(
                f"There is no command {command!r}: {suggest(command, ['study', 'train', 'evaluate'])}"
            )
        sys.stdout.flush()
    except KeyboardInterrupt:
        progress.note("Interrupted. What was finished is in the store.")
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if (sentence := faults.explain(error)) is None:
            raise
        sys.exit(f"Error: {sentence}")
