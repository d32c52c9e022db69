"""The autoencoder's LightningModule. Its settings are in autoencoder.py, which imports no PyTorch."""

import torch
from torch import nn
from torch.nn.functional import mse_loss

from embedlab.training.descent import Batch, Descent
from embedlab.training.module import Batches, seeded


class AutoencoderNetwork(Descent):
    """Learns to restore the rows of `inputs` from a hidden layer of `dim` units."""

    lr_key = "combination.lr"
    inputs: torch.Tensor

    def __init__(
        self,
        inputs: torch.Tensor,
        *,
        dim: int,
        epochs: int,
        lr: float,
        batch_size: int,
        seed: int,
        noise: float,
    ) -> None:
        super().__init__(epochs)
        self.lr, self.batch_size, self.noise = lr, batch_size, noise
        self.register_buffer("inputs", inputs, persistent=False)
        self.random = torch.Generator().manual_seed(seed)
        with seeded(seed):
            self.encoder = nn.Sequential(nn.Linear(inputs.shape[1], dim), nn.Tanh())
            self.decoder = nn.Linear(dim, inputs.shape[1])

    def chance_loss(self) -> float:
        return sum(float(rows.square().sum()) for rows in self.inputs.split(1 << 14)) / self.inputs.numel()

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
