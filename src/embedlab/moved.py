"""Modules that a release named in a `_target_` or in its docs, under those names."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_HOMES = {
    "embedlab.baselines": "embedlab.models",
    "embedlab.baselines.fasttext": "embedlab.models.fasttext",
    "embedlab.baselines.svd": "embedlab.models.svd",
    "embedlab.experiment.auto": "embedlab.search",
    "embedlab.experiment.auto.search": "embedlab.search.auto",
    "embedlab.experiment.results": "embedlab.results.result",
    "embedlab.models.descent": "embedlab.training.descent",
    "embedlab.models.module": "embedlab.training.module",
    "embedlab.models.pieces": "embedlab.models.shards",
    "embedlab.workbench": "embedlab.api",
}


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, *unused: Any, **also: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _HOMES else None

    def exec_module(self, module: ModuleType) -> None:
        home = vars(import_module(_HOMES[module.__name__]))
        vars(module).update({name: value for name, value in home.items() if not name.startswith("_")})


sys.meta_path.append(_Finder())
