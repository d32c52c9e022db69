"""The paper's AutoE: the hidden layer of an ordinary autoencoder of Concat.

Our choices: z-scored inputs, as for PCA; a tanh hidden layer and a linear output; mean squared error; Adam.
With `noise` it is a denoising one, which restores its inputs from a copy with some of them hidden.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from embedlab.combine.base import Combination, check_reduces
from embedlab.matrices import Mapped, overwritten
from embedlab.settings import COUNT, POSITIVE, SEED, SHARE, WIDTH
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class Autoencoder(Combination):
    store_id = "embedlab.combine.autoencoder.Autoencoder"
    _in_place = True
    uses_trainer = True
    rules: ClassVar = {
        "dim": WIDTH,
        "epochs": COUNT,
        "lr": POSITIVE,
        "batch_size": COUNT,
        "seed": SEED,
        "noise": SHARE,
    }
    key_defaults: ClassVar = {"noise": 0}

    dim: int
    epochs: int
    lr: float
    batch_size: int
    seed: int
    noise: float = 0.0

    def fit_scaling(self, source: Mapped) -> Mapped:
        return source.z_scores()

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        import torch

        from embedlab.combine.autoencoder_network import AutoencoderNetwork
        from embedlab.training.loop import fit

        check_reduces(sum(widths), self.dim)
        network = AutoencoderNetwork(
            torch.from_numpy(joined.matrix),
            dim=self.dim,
            epochs=self.epochs,
            lr=self.lr,
            batch_size=self.batch_size,
            seed=self.seed,
            noise=self.noise,
        )
        fit(network, "autoencoder", runtime)
        del network.inputs  # Lightning's cycles keep a module until the next search for garbage
        with torch.no_grad():  # not by the steps, since NumPy's rounding would change the stored vectors
            hidden = overwritten(
                joined.matrix, lambda rows: network.encoder(network.on_device(rows)).cpu().numpy(), self.dim
            )
        weight, bias = (array.detach().cpu().numpy() for array in network.encoder.parameters())
        return Mapped(hidden, [*joined.steps, ("project", weight.T), ("add", bias), ("tanh", None)])
