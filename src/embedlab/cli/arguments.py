"""The arguments of a command that has few keys and no YAML."""

from collections.abc import Sequence

from embedlab.errors import EmbedlabError


def check_keys(command: str, arguments: Sequence[str], **examples: str) -> dict[str, str]:
    """The values as they were typed."""
    for argument in arguments:
        if argument.partition("=")[0] not in examples or not argument.partition("=")[2]:
            *others, last = (f"{key}={example}" for key, example in examples.items())
            raise EmbedlabError(f"`{command}` takes {', '.join(others)} and {last}, and not {argument}.")
    return dict(argument.split("=", 1) for argument in arguments)
