"""Choosing a column for each role: by the user's setting, then by the header's names, then by the content.

A column is guessed only where one fits, or where the role has a documented preference. Otherwise an error
shows the first rows, and names the setting that decides.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from embedlab.errors import EmbedlabError, suggest
from embedlab.formats.tables.columns import Column
from embedlab.system import progress

Given = int | str | None
"""A setting's value: a column's name, or its number from 1, or from -1 for the last."""

Chosen = Sequence[Column | None]
"""For each role in its order, the column that it has so far."""


@dataclass(frozen=True)
class Role:
    """A column that a reader wants, and how to know it. Names are regular expressions for lower case."""

    title: str  # as in "the label"
    setting: str = ""  # the key that names the column, if there is one
    given: Given = None
    names: Sequence[str] = ()  # best first; a column that alone has such a name is taken
    hints: Sequence[str] = ()  # other names, which mark a header but leave the choice to `by_content`
    may_be_named: Callable[[Column], bool] = lambda column: True  # if not, the column's name does not count
    by_content: Callable[[Sequence[Column], Chosen], Sequence[Column]] = lambda columns, chosen: columns
    prefer: Callable[[Sequence[Column]], Column | None] = lambda columns: None  # among several that fit
    advice: str = ""  # for the error where no column is plainly the one

    def set_to(self, given: Given) -> "Role":
        return replace(self, given=given)

    def named_among(self, columns: Sequence[Column]) -> list[Column]:
        """The columns that have the best of the role's names that any has."""
        for pattern in self.names:
            named = [column for column in columns if column.is_named(pattern) and self.may_be_named(column)]
            if named:
                return named
        return []


def choose(source: object, columns: Sequence[Column], roles: Sequence[Role]) -> list[Column]:
    """A column for each role, and no column for two. Earlier roles choose first."""
    chosen = [_given_column(source, columns, role) for role in roles]
    for place, column in enumerate(chosen):
        if column and chosen.index(column) < place:
            titles = f"{roles[chosen.index(column)].title} and {roles[place].title}"
            raise EmbedlabError(f"Column {column} of {source} cannot be both {titles}.")

    def free() -> list[Column]:
        return [column for column in columns if column not in chosen]

    for place, role in enumerate(roles):
        named = role.named_among(free())
        if not chosen[place] and len(named) == 1:
            chosen[place] = named[0]
    for place, role in enumerate(roles):
        if not chosen[place]:
            fitting = role.by_content(role.named_among(free()) or free(), chosen)
            chosen[place] = _one_of(source, columns, role, fitting)
    return list(filter(None, chosen))


def next_column(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """A `by_content` for a role whose column follows that of the role before it, or is the first."""
    previous = chosen[: chosen.index(None)]
    after = previous[-1].index if previous and previous[-1] else -1
    return [column for column in columns if column.index > after][:1]


def announce(source: object, roles: Sequence[Role], columns: Sequence[Column]) -> None:
    """Say which columns were chosen, unless the settings and the header leave no doubt."""
    pairs = list(zip(roles, columns, strict=True))
    if any(role.given is None and role.title != f"the {column.name}" for role, column in pairs):
        taken = ", ".join(f"column {column} as {role.title}" for role, column in pairs)
        settings = " and ".join(dict.fromkeys(role.setting for role in roles))
        progress.once(f"Reading {source} with {taken}; {settings} name others.")


def _given_column(source: object, columns: Sequence[Column], role: Role) -> Column | None:
    if role.given is None:
        return None
    if isinstance(role.given, int):
        if abs(role.given) > len(columns):
            raise EmbedlabError(f"{role.setting}={role.given}, but {source} has {len(columns)} columns.")
        return columns[role.given - 1 if role.given > 0 else role.given]
    named = {column.name: column for column in reversed(columns) if column.name}
    if role.given.lower() not in named:
        advice = suggest(role.given.lower(), named) if named else f"give its number. {_shown(columns)}."
        raise EmbedlabError(f"No header of {source} names {role.setting}={role.given}: {advice}")
    return named[role.given.lower()]


def _one_of(source: object, columns: Sequence[Column], role: Role, fitting: Sequence[Column]) -> Column:
    """The only column that fits, or with a warning the one that the role prefers."""
    if len(fitting) == 1:
        return fitting[0]
    preferred = role.prefer(fitting) if fitting else None
    if not preferred:
        advice = [f"set {role.setting} to its name or number"] if role.setting else []
        if role.advice:
            advice.append(role.advice)
        raise EmbedlabError(
            f"{source} has no column that is plainly {role.title}: {'; '.join(advice)}. {_shown(columns)}."
        )
    progress.warn(
        f"Columns {' and '.join(map(str, fitting))} of {source} could each be {role.title}. "
        f"Column {preferred} is taken: {role.setting} names another."
    )
    return preferred


def _shown(columns: Sequence[Column]) -> str:
    """A sentence, without its full stop, that shows the header and the first rows."""
    rows = (" | ".join(cells) for cells in zip(*(column.cells for column in columns), strict=True))
    shown = ", ".join(repr(row if len(row) <= 70 else f"{row[:70]}...") for row in islice(rows, 3))
    if any(column.name for column in columns):
        return f"Its columns are {', '.join(map(str, columns[:20]))}, and its first rows are {shown}"
    return f"Its first rows are {shown}"
