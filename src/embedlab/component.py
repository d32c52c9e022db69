"""Models, combinations and tasks: what their classes declare, and such a class with its settings."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, ClassVar

from embedlab.errors import EmbedlabError
from embedlab.native import jit
from embedlab.settings import Rule, check, unknown


class Component:
    """What a model, a combination or a task may declare. A class that does not inherit gets these values."""

    store_id: ClassVar[str]  # names it in the store's keys, and is not inherited; default: its `_target_`
    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    key_defaults: ClassVar[Mapping[str, Any]] = {}  # settings that leave the key alone at these values
    rules: ClassVar[Mapping[str, Rule]] = {}  # for its settings, besides those of the classes above it
    standard: ClassVar[Mapping[str, Any]] = {}  # a model's settings under that effort, for `effort.by_size`
    fully_whitened: ClassVar[int | None] = 15_000  # tokens, for `effort.post_processing`; None: no such step
    scaled_by: ClassVar[tuple[str, ...]] = ()  # the settings to name if its vectors are out of range
    uses_trainer: ClassVar[bool] = False  # whether Lightning's Trainer, and so its flags, shape what it gives


@dataclass(frozen=True)
class ComponentSpec:
    """The dotted name of a component's class, and its settings."""

    name: str
    target: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    def load(self) -> Any:
        """Import the class and return it."""
        try:
            return pkgutil.resolve_name(self.target)
        except (ValueError, AttributeError, ImportError) as error:
            raise EmbedlabError(
                f"{self.name} needs {self.target}, which cannot be imported: {error}."
            ) from error

    def declaration(self) -> Any:
        """The light base that the class's package lists for it, or else the class itself."""
        return _listed_declaration(self.target) or self.load()

    def declared(self, name: str) -> Any:
        """The class's value for that attribute of `Component`."""
        return getattr(self.declaration(), name, getattr(Component, name))

    @property
    def unloaded(self) -> Callable[[], object] | None:
        """A function that imports what training needs before its clock starts. None if it needs nothing."""
        return self._start_up if self.declared("uses_trainer") else None

    def _start_up(self) -> None:
        import_module("pytorch_lightning")
        self.load()
        jit.start()

    def build(self, *arguments: Any) -> Any:
        """An instance of the class, made from the arguments and the settings."""
        return self.load()(*arguments, **self.settings)

    def updated(self, settings: Mapping[str, Any]) -> "ComponentSpec":
        """A copy in which those settings are added or replaced."""
        return replace(self, settings={**self.settings, **settings})

    def parameters(self) -> tuple[set[str], bool]:
        """The names that the class takes, and whether it takes any other too."""
        names: set[str] = set()
        for kind in self.load().__mro__[:-1]:
            if "__init__" in vars(kind):
                spec = inspect.getfullargspec(kind.__init__)
                names |= {*spec.args[1:], *spec.kwonlyargs}
                if not spec.varkw:
                    return names, False
        return names, self.load().__init__ is not object.__init__

    def check(self, prefix: str) -> None:
        """Refuse a setting that is unknown or breaks a rule. `prefix` stands before its key in the config."""
        rules = self.rules()
        # The rules of a listed declaration name only settings that its class takes, which spares the import.
        if not (_listed_declaration(self.target) and self.settings.keys() <= rules.keys()):
            names, takes_any = self.parameters()
            strangers = self.settings.keys() - names
            if strangers and not takes_any:
                known = names & self.settings.keys()
                raise unknown(prefix + min(strangers), [prefix + name for name in known])
        check(self.settings, rules, prefix)

    def rules(self) -> dict[str, Rule]:
        """The rules of the class and of all its bases, by setting."""
        rules: dict[str, Rule] = {}
        for kind in reversed(self.declaration().__mro__):
            rules.update(vars(kind).get("rules", {}))
        return rules

    def shaping(self, grid: Mapping[str, Any] = {}) -> dict[str, Any]:
        """The settings that go into a store key: all but those at their `key_defaults` or in the grid."""
        defaults = self.declared("key_defaults")
        return {
            name: value
            for name, value in self.settings.items()
            if name not in grid and not (name in defaults and value == defaults[name])
        }

    def identity(self, grid: Mapping[str, Any] = {}) -> dict[str, Any]:
        """What the store hashes of the component."""
        kind = self.declaration()
        named = _listed_declaration(f"{kind.__module__}.{kind.__name__}") or kind
        return {
            "class": vars(named).get("store_id", self.target),
            "version": self.declared("version"),
            "settings": canonical(self.shaping(grid)),
            "grid": grid,
        }


def _listed_declaration(target: str) -> Any:
    """The base class that the target's package lists for it in `DECLARATIONS`, or None.

    Such a base holds all that the class declares, and is quick to import. models/declared.py has ours.
    """
    module = target.rpartition(".")[0]
    try:
        package = import_module(module.rpartition(".")[0])
    except (ValueError, TypeError, ImportError):  # it is in no package, or `load` will say what is wrong
        return None
    return getattr(package, "DECLARATIONS", {}).get(target)


def canonical(value: Any) -> Any:
    """The value as a key holds it: 1.0 becomes 1 and a tuple a list, so that equal settings hash alike."""
    if isinstance(value, Mapping):
        return {name: canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(canonical, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
