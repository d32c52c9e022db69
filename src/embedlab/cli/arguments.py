"""The arguments of a command that has few keys and no YAML."""

from collections.abc import Sequence

from embedlab.errors import EmbedlabError


def check_keys(command: str, arguments: Sequence[str], **examples: str) -> dict[str, str]:
    """The value of each argument by its key, as it was typed. The command takes the keys of `examples`."""
    given = {}
    for argument in arguments:
        key, _, value = argument.partition("=")
        if key not in examples or not value:
            *others, last = (f"{name}={example}" for name, example in examples.items())
            raise EmbedlabError(f"`{command}` takes {', '.join(others)} and {last}, and not {argument}.")
        given[key] = value
    return given
