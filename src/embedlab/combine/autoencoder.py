"""The paper's AutoE: the hidden layer of an ordinary autoencoder of Concat.

Our choices: z-scored inputs, as for PCA; a tanh hidden layer and a linear output; mean squared error; Adam.
With `noise` it is a denoising one, which restores its inputs from a copy with some of them hidden.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn
from torch.nn.functional import mse_loss

from embedlab.combine.base import Combination, check_reduces
from embedlab.matrices import Matrix, z_scores
from embedlab.runtime import Runtime
from embedlab.training.descent import Batch, Descent
from embedlab.training.loop import fit
from embedlab.training.module import Batches, seeded


@dataclass(frozen=True)
class Autoencoder(Combination):
    key_defaults: ClassVar[Mapping[str, Any]] = {"noise": 0}

    dim: int
    epochs: int
    lr: float
    batch_size: int
    seed: int
    noise: float = 0.0

    def scaled(self, matrix: Matrix) -> Matrix:
        return z_scores(matrix)

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        scores = np.hstack(matrices)
        check_reduces(scores.shape[1], self.dim)
        network = AutoencoderNetwork(torch.from_numpy(scores), self)
        fit(network, "autoencoder", runtime)
        with torch.no_grad():
            hidden: Matrix = network.encoder(network.inputs).cpu().numpy()
        return hidden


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
