"""The paper's AutoE: the hidden layer of an ordinary autoencoder of Concat.

Our choices: z-scored inputs, as for PCA; a tanh hidden layer and a linear output; mean squared error; Adam.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import mse_loss

from embedlab.combine.base import Combination, Matrix, check_reduces, z_scores
from embedlab.models.descent import Batch, Descent
from embedlab.models.module import Batches, seeded
from embedlab.models.training import fit
from embedlab.runtime import Runtime


@dataclass(frozen=True)
class Autoencoder(Combination):
    dim: int
    epochs: int
    lr: float
    batch_size: int
    seed: int

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        scores = z_scores(matrices)
        check_reduces(scores, self.dim)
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
        self.lr, self.batch_size = settings.lr, settings.batch_size
        self.register_buffer("inputs", inputs, persistent=False)
        self.random = torch.Generator().manual_seed(settings.seed)
        with seeded(settings.seed):
            self.encoder = nn.Sequential(nn.Linear(inputs.shape[1], settings.dim), nn.Tanh())
            self.decoder = nn.Linear(settings.dim, inputs.shape[1])

    def chance_loss(self) -> float:
        return 1.0  # the variance of z-scores

    def train_dataloader(self) -> Batches[list[Batch]]:
        return self.shuffled_rows(len(self.inputs), self.batch_size, self.random)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        inputs = self.inputs[rows]
        return mse_loss(self.decoder(self.encoder(inputs)), inputs)
