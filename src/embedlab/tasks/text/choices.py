"""Choosing a text task's settings on dev data, one setting at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class Choices(NamedTuple):
    """The values that dev data may choose a setting from, in order, and the one to start from."""

    values: Sequence[Any]
    start: Any

    @classmethod
    def of(cls, *values: Any) -> "Choices":
        """The values, to be tried from the middle one."""
        return cls(values, values[len(values) // 2])


Grid = Mapping[str, Choices]


def climb(grid: Grid, start: dict[str, Any], score: Callable[[dict[str, Any]], float]) -> dict[str, Any]:
    """The best settings that a coordinate search finds.

    One setting after another takes its next value up, or else down, for as long as the score rises.
    """
    best, best_score = start, score(start)
    for name, (values, _) in grid.items():
        middle = values.index(start[name])
        for direction in values[middle + 1 :], values[:middle][::-1]:
            for value in direction:
                point = best | {name: value}
                point_score = score(point)
                if point_score <= best_score:
                    break
                best, best_score = point, point_score
            if best[name] != start[name]:
                break
    return best
