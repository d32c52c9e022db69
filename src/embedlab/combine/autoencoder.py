"""The paper's AutoE: the hidden layer of an ordinary autoencoder of Concat.

Our choices: z-scored inputs, as for PCA; a tanh hidden layer and a linear output; mean squared error; Adam.
With `noise` it is a denoising one, which restores its inputs from a copy with some of them hidden.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import nn
from torch.nn.functional import mse_loss

from embedlab.combine.base import Combination, check_reduces
from embedlab.matrices import Mapped
from embedlab.runtime import Runtime
from embedlab.settings import COUNT, POSITIVE, SEED, SHARE, WIDTH
from embedlab.training.descent import Batch, Descent
from embedlab.training.loop import fit
from embedlab.training.module import Batches, seeded


@dataclass(frozen=True)
class Autoencoder(Combination):
    store_id = "embedlab.combine.autoencoder.Autoencoder"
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
        check_reduces(sum(widths), self.dim)
        network = AutoencoderNetwork(torch.from_numpy(joined.matrix), self)
        fit(network, "autoencoder", runtime)
        with torch.no_grad():  # not by the steps, since NumPy's rounding would change the stored vectors
            hidden = network.encoder(network.inputs).cpu().numpy()
        weight, bias = (array.detach().cpu().numpy() for array in network.encoder.parameters())
        return Mapped(hidden, [*joined.steps, ("project", weight.T), ("add", bias), ("tanh", None)])


class AutoencoderNetwork(Descent):
    lr_key = "combination.lr"
    inputs: torch.Tensor

    def __init__(self, inputs: torch.Tensor, settings: Autoencoder) -> None:
        super().__init__(settings.epochs)
        self.lr, self.batch_size, self.noise = settings.lr, settings.batch_size, settings.noise
        self.register_buffer("inputs", inputs, persistent=False)
        self.random = torch.Generator().manual_seed(settings.seed)
        with seeded(settings.seed):
            self.encoder = nn.Sequential(nn.Linear(inputs.shape[1], settings.dim), nn.Tanh())
            self.decoder = nn.Linear(settings.dim, inputs.shape[1])

    def chance_loss(self) -> float:
        return float(self.inputs.square().mean())

    def on_fit_start(self) -> None:
        self.masks = torch.Generator(self.device).manual_seed(self.random.initial_seed())

    def generators(self) -> list[torch.Generator]:
        return [self.masks] if self.noise else []

    def train_dataloader(self) -> Batches[list[Batch]]:
        return self.shuffled_rows(len(self.inputs), self.batch_size, self.random)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        shown = inputs = self.inputs[rows]
        if self.noise:  # what stays is scaled up, so that the whole inputs need no other weights
            kept = torch.rand(inputs.shape, device=self.device, generator=self.masks) >= self.noise
            shown = inputs * kept / (1 - self.noise)
        return mse_loss(self.decoder(self.encoder(shown)), inputs)
