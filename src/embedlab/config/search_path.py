"""An instance of Hydra that looks for settings in embedlab's folder and then in the user's."""

from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from hydra import initialize_config_dir
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.version import VersionBase

_PACKAGE = Path(__file__).resolve().parents[1]
FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


class _UserFolders(SearchPathPlugin):
    """Adds the user's folders to the instance that is being made, and nothing to any other."""

    folders: ClassVar[tuple[str, ...]] = ()

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.append("command-line", folder)


@cache
def hydra_for(folders: tuple[str, ...]) -> Any:
    """Hydra, with these folders on its search path.

    It is not left as the global instance, since the program that calls us may be a Hydra application too.
    """
    current = GlobalHydra.instance()
    theirs = current.hydra
    their_version = VersionBase.instance().version_base
    Plugins.instance().register(_UserFolders)
    _UserFolders.folders = folders
    current.clear()
    try:
        initialize_config_dir(str(FOLDER), JobRuntime().get("name"), version_base="1.3")
        return current.hydra
    finally:
        _UserFolders.folders = ()
        current.hydra = theirs
        if theirs:
            VersionBase.instance().version_base = their_version
