"""Models, combinations and tasks: what their classes declare, and such a class with its settings."""

import gc
import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from embedlab.errors import EmbedlabError
from embedlab.settings import Rule, check, unknown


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
class Part:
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

    def declared(self, name: str) -> Any:
        return getattr(self.load(), name, getattr(Component, name))

    def build(self, *arguments: Any) -> Any:
        return self.load()(*arguments, **self.settings)

    def updated(self, settings: Mapping[str, Any]) -> "Part":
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
        names, takes_any = self.parameters()
        for name in () if takes_any else sorted(self.settings.keys() - names):
            raise unknown(prefix + name, [prefix + known for known in names & self.settings.keys()])
        check(self.settings, self.rules(), prefix)

    def rules(self) -> dict[str, Rule]:
        declared = (vars(kind).get("rules", {}) for kind in reversed(self.load().__mro__))
        return {name: rule for rules in declared for name, rule in rules.items()}

    def shaping(self, grid: Mapping[str, Any] = {}) -> dict[str, Any]:
        """Its settings, but for those at their `key_defaults` and those that a grid chooses."""
        defaults = self.declared("key_defaults") or getattr(self.load(), "unsaid", {})  # its earlier name
        return {
            name: value
            for name, value in self.settings.items()
            if name not in grid and not (name in defaults and value == defaults[name])
        }

    def identity(self, grid: Mapping[str, Any] = {}) -> dict[str, Any]:
        """What the store hashes."""
        return {
            "class": vars(self.load()).get("store_id", self.target),
            "version": self.declared("version"),
            "settings": canonical(self.shaping(grid)),
            "grid": grid,
        }


def canonical(value: Any) -> Any:
    """1 and 1.0 are the same setting."""
    if isinstance(value, Mapping):
        return {name: canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(canonical, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
