"""A command of embedlab as a value, from which others are derived, and which is spelt only to be shown."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from embedlab.config.overrides import Override


@dataclass(frozen=True)
class ConfigFiles:
    """Hydra's flags that name the user's folders and file of settings."""

    path: str | None = None
    dir: str | None = None
    name: str | None = None

    def flags(self) -> list[str]:
        """The flags that are set, as they are typed."""
        return [f"--config-{flag}={value}" for flag, value in vars(self).items() if value]


@dataclass(frozen=True)
class Command:
    """A command for one job, with its overrides as Hydra gets them."""

    name: str
    overrides: tuple[Override, ...] = ()
    files: ConfigFiles = ConfigFiles()

    def plus(self, *overrides: Override) -> "Command":
        """The command with these overrides after its own."""
        return replace(self, overrides=(*self.overrides, *overrides))

    def without(self, names: Collection[str], *, but: Collection[str] = ()) -> "Command":
        """The command without the overrides of these keys and sections, except for the keys in `but`."""
        kept = (
            override
            for override in self.overrides
            if override.key in but or not (override.key in names or override.section in names)
        )
        return replace(self, overrides=tuple(kept))

    def arguments(self) -> list[str]:
        """What a user types after the command's name."""
        return [*self.files.flags(), *(override.as_typed() for override in self.overrides)]

    def words(self) -> list[str]:
        """The whole command line."""
        return ["embedlab", self.name, *self.arguments()]
