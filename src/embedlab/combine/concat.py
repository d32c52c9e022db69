"""The paper's Concat: the sources side by side, unchanged."""

from collections.abc import Sequence

from embedlab.combine.base import Combination
from embedlab.matrices import Mapped
from embedlab.system.runtime import Runtime


class Concat(Combination):
    store_id = "embedlab.combine.concat.Concat"
    _in_place = True
    keeps_one_source = True
    fills_with_mean = False  # a mean would make all the words that a source lacks look alike

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        return joined
