"""Models, combinations and tasks: what their classes declare, and such a class with its settings."""

import gc
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from embedlab.errors import EmbedlabError
from embedlab.native import jit
from embedlab.settings import Rule, check, unknown

_DECLARED, _LOOP = "embedlab.models.declared", "embedlab.training.loop"


class Component:
    """A class that is none of these, as a baseline may be, gets these values."""

    store_id: ClassVar[str]  # names it in the store's keys, and is not inherited; default: its `_target_`
    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    key_defaults: ClassVar[Mapping[str, Any]] = {}  # settings that leave the key alone at these values
    rules: ClassVar[Mapping[str, Rule]] = {}  # for its settings, besides those of the classes above it
    standard: ClassVar[Mapping[str, Any]] = {}  # a model's settings under that effort, for `effort.by_size`
    scaled_by: ClassVar[tuple[str, ...]] = ()  # the settings to name if its vectors are out of range
    uses_trainer: ClassVar[bool] = False  # whether Lightning's Trainer, and so its flags, shape what it gives


@dataclass(frozen=True)
class ComponentSpec:
    """The dotted name of a component's class, and its settings."""

    name: str
    target: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    def load(self) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # importing torch makes a great many objects, and searching them for garbage is slow
        try:
            return pkgutil.resolve_name(self.target)
        except (ValueError, AttributeError, ImportError) as error:
            raise EmbedlabError(
                f"{self.name} needs {self.target}, which cannot be imported: {error}."
            ) from error
        finally:
            if collecting:
                gc.enable()

    def declaration(self) -> Any:
        """The class, or while a model of ours is not imported, the base that has all that it declares."""
        module, _, name = self.target.rpartition(".")
        if module == f"embedlab.models.{name.lower()}" and module not in sys.modules:
            return getattr(pkgutil.resolve_name(_DECLARED), name, None) or self.load()
        return self.load()

    @property
    def unloaded(self) -> Callable[[], object] | None:
        """What starts PyTorch, Lightning and Numba, if it trains with them and that is still to do."""

        def load() -> None:
            replace(self, target=_LOOP).load()
            self.load()
            jit.start()

        return load if self.declared("uses_trainer") and _LOOP not in sys.modules else None

    def declared(self, name: str) -> Any:
        return getattr(self.declaration(), name, getattr(Component, name))

    def build(self, *arguments: Any) -> Any:
        return self.load()(*arguments, **self.settings)

    def updated(self, settings: Mapping[str, Any]) -> "ComponentSpec":
        return replace(self, settings={**self.settings, **settings})

    def parameters(self) -> tuple[set[str], bool]:
        """The names that the class takes, and whether it takes any other too."""
        names: set[str] = set()
        for kind in (kind for kind in self.load().__mro__[:-1] if "__init__" in vars(kind)):
            spec = inspect.getfullargspec(kind.__init__)
            names |= {*spec.args[1:], *spec.kwonlyargs}
            if not spec.varkw:
                return names, False
        return names, self.load().__init__ is not object.__init__

    def check(self, prefix: str) -> None:
        """By the class's rules. `prefix` is what stands before its settings in the config."""
        if self.declaration().__module__ != _DECLARED or self.settings.keys() - self.rules().keys():
            names, takes_any = self.parameters()
            for name in () if takes_any else sorted(self.settings.keys() - names):
                raise unknown(prefix + name, [prefix + known for known in names & self.settings.keys()])
        check(self.settings, self.rules(), prefix)

    def rules(self) -> dict[str, Rule]:
        declared = (vars(kind).get("rules", {}) for kind in reversed(self.declaration().__mro__))
        return {name: rule for rules in declared for name, rule in rules.items()}

    def shaping(self, grid: Mapping[str, Any] = {}) -> dict[str, Any]:
        """Its settings, but for those at their `key_defaults` and those that a grid chooses."""
        defaults = self.declared("key_defaults") or getattr(self.declaration(), "unsaid", {})  # as released
        return {
            name: value
            for name, value in self.settings.items()
            if name not in grid and not (name in defaults and value == defaults[name])
        }

    def identity(self, grid: Mapping[str, Any] = {}) -> dict[str, Any]:
        """What the store hashes."""
        kind = self.declaration()
        named = (vars(base) for base in kind.__mro__ if base is kind or _stands_for(base, kind))
        return {
            "class": next((names["store_id"] for names in named if "store_id" in names), self.target),
            "version": self.declared("version"),
            "settings": canonical(self.shaping(grid)),
            "grid": grid,
        }


def _stands_for(base: type, kind: type) -> bool:
    return base.__module__ == _DECLARED and kind.__module__ == f"embedlab.models.{base.__name__.lower()}"


def canonical(value: Any) -> Any:
    """1 and 1.0 are the same setting."""
    if isinstance(value, Mapping):
        return {name: canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(canonical, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
