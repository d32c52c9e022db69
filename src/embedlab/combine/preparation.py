"""What may be done to each source before any combination merges them. By default, nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from embedlab.errors import EmbedlabError
from embedlab.matrices import Mapped, principal_axes
from embedlab.settings import SWITCH, WEIGHTS, whole


@dataclass(frozen=True)
class Preparation:
    """The settings that every combination has, for normalising and weighting its sources."""

    rules: ClassVar = {
        "centre": SWITCH,
        "drop_top": whole(0, 65_536),
        "unit_length": SWITCH,
        "weights": WEIGHTS,
    }

    centre: bool = False
    drop_top: int = 0  # all-but-the-top (Mu and Viswanath, 2018): centre, and remove this many components
    unit_length: bool = False
    weights: Sequence[float] | None = None  # they come last, after the combination's scaling

    def normalised(self, rows: Mapped) -> Mapped:
        """A source's rows after centring, all-but-the-top and unit length, as far as each is asked for."""
        matrix = rows.matrix
        if self.drop_top >= matrix.shape[1]:
            raise EmbedlabError(
                f"combination.drop_top={self.drop_top} would leave nothing of {matrix.shape[1]} dimensions."
            )
        if self.centre or self.drop_top:
            rows = rows.centred()
        if self.drop_top:
            top = principal_axes(rows.matrix)[1][:, : self.drop_top].astype(matrix.dtype)
            rows = rows.then("project_out", top)
        return rows.then("unit_length") if self.unit_length else rows


def check_weights(weights: Sequence[float] | None, sources: int, key: str = "weights") -> None:
    """Refuse weights that are not one for each source, or that are all 0."""
    if weights is not None and (len(weights) != sources or not any(weights)):
        raise EmbedlabError(
            f"combination.{key} needs a number for each of the {sources} sources, and not all 0."
        )
