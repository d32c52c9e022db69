"""The arguments of a command that Hydra configures, and the flags that only show its settings."""

import os
import re
from collections.abc import Sequence

from hydra._internal.utils import get_args_parser

from embedlab.config import saved
from embedlab.config.command import ConfigFiles
from embedlab.config.compose import Composer
from embedlab.config.options import Options
from embedlab.config.overrides import Override, values_by_key
from embedlab.config.search_path import hydra_for
from embedlab.errors import EmbedlabError

_SETTING_WITH_DASHES = re.compile(r"--?\w+\.\w|--(dim|export|model|task|embedding|data|store|seed|threads)\b")


class CommandLine:
    """Hydra's flags, the files of settings that they name, and the overrides as they were typed."""

    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        _refuse_dashes(arguments)
        parser = get_args_parser()
        parser.prog = f"embedlab {command}"
        self.command = command
        self.flags = flags = parser.parse_intermixed_args(list(arguments))
        self.overrides = list(map(Override.parse, flags.overrides or []))
        options = Options.of(flags.config_path, flags.config_dir)
        has_file = flags.config_name and flags.config_name != command
        self._saved = saved.read(flags.config_name, options) if has_file else {}
        self.files = ConfigFiles(
            flags.config_path, flags.config_dir, flags.config_name if self._saved else None
        )
        self.options = Options.of(*options.folders, *self._search_path())

    @property
    def only_shows(self) -> bool:
        """Whether a flag such as --cfg asks to be shown something, rather than for a job to run."""
        return bool(self.flags.cfg or self.flags.info or self.flags.shell_completion or self.flags.hydra_help)

    def composer(self, overrides: Sequence[Override]) -> Composer:
        """The composer for these overrides, whose choices replace those of the user's file of settings."""
        if not self._saved:
            return Composer(self.command, self.options)
        primary = saved.primary(self.command, self._saved, self.options, values_by_key(overrides))
        return Composer(self.command, self.options, primary)

    def complete(self) -> None:
        """Answer the shell, which asks how the line in COMP_LINE may go on."""
        line = os.environ.get("COMP_LINE", "")
        # Hydra expects the overrides straight after the program's name.
        os.environ["COMP_LINE"] = re.sub(r"^.*?\bembedlab\s+[a-z]+\s", "embedlab ", line)
        composer = self.composer([])
        with composer.active(for_display=True):
            hydra_for(self.options.folders).shell_completion(composer.name, list(map(str, self.overrides)))

    def show(self, overrides: Sequence[Override]) -> None:
        """Print what --cfg, --info or --hydra-help asks for, under one job's overrides."""
        flags = self.flags
        composer = self.composer(overrides)
        hydra = hydra_for(self.options.folders)
        arguments = list(map(str, overrides))
        with composer.active(for_display=True):
            if flags.hydra_help:
                hydra.hydra_help(composer.name, get_args_parser(), flags)
            elif flags.info:
                hydra.show_info(flags.info, composer.name, arguments)
            else:
                hydra.show_cfg(composer.name, arguments, flags.cfg, flags.package, flags.resolve)

    def _search_path(self) -> list[str]:
        """The folders of hydra.searchpath, from the command line or else from the user's file."""
        given = [override.parsed.value() for override in self.overrides if override.key == "hydra.searchpath"]
        folders = [str(url) for urls in given if isinstance(urls, list) for url in urls]
        return folders or list(self._saved.get("hydra", {}).get("searchpath", []))


def _refuse_dashes(arguments: Sequence[str]) -> None:
    for argument in arguments:
        if _SETTING_WITH_DASHES.match(argument):
            key, _, value = argument.partition("=")
            raise EmbedlabError(f"Settings take no dashes: write {key.lstrip('-')}={value or '...'}.")
