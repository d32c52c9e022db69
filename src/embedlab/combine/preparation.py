"""What may be done to each source before any combination merges them. By default, nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from embedlab.errors import EmbedlabError
from embedlab.matrices import Matrix, centred, principal_axes, unit_rows


@dataclass(frozen=True)
class Preparation:
    centre: bool = False
    drop_top: int = 0  # all-but-the-top (Mu and Viswanath, 2018): centre, and remove this many components
    unit_length: bool = False
    weights: Sequence[float] | None = None  # they come last, after a combination's own scaling

    def normalised(self, matrix: Matrix) -> Matrix:
        if self.drop_top >= matrix.shape[1]:
            raise EmbedlabError(
                f"combination.drop_top={self.drop_top} would leave nothing of {matrix.shape[1]} dimensions."
            )
        if self.centre or self.drop_top:
            matrix = centred(matrix)
        if self.drop_top:
            top = principal_axes(matrix)[1][:, : self.drop_top].astype(matrix.dtype)
            matrix = matrix - matrix @ top @ top.T
        return unit_rows(matrix) if self.unit_length else matrix


def check_weights(weights: Sequence[float] | None, sources: int, key: str = "weights") -> None:
    if weights is not None and (len(weights) != sources or not any(weights)):
        raise EmbedlabError(
            f"combination.{key} needs a number for each of the {sources} sources, and not all 0."
        )
