"""Lightning needs two classes of torchmetrics, whose package imports all its metrics, with scipy.signal and
transformers. That is a third of a command's wait for its libraries, so here the rest waits until it is used.
"""

import logging
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

_NAME = "torchmetrics"
_HOMES = {"Metric": "metric", "MetricCollection": "collections", "__version__": "__about__"}


def defer_metrics() -> None:
    if _NAME in sys.modules or not ((spec := find_spec(_NAME)) and (loader := spec.loader)):
        return

    def find(name: str) -> Any:
        if name == "__path__":  # a submodule is wanted, and `metric` can only be imported after this one
            package.__path__ = folders
            import_module(f"{_NAME}.utilities")
            return folders
        if name in _HOMES:
            return getattr(import_module(f"{_NAME}.{_HOMES[name]}"), name)
        if name == "_logger":
            return logging.getLogger(_NAME)
        if name.startswith("__") and name != "__all__":  # as tools that go through all modules ask for
            raise AttributeError(name)
        if find_spec(f"{_NAME}.{name}"):
            return import_module(f"{_NAME}.{name}")
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    sys.modules[_NAME] = package = module_from_spec(spec)
    folders, vars(package)["__getattr__"] = vars(package).pop("__path__"), find
