"""The paper's tagger in PyTorch, for training. inference/tagging/window.py is the same network in NumPy."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from embedlab.inference.tagging.features import TUNING, TUNING_GAIN, WIDTH
from embedlab.inference.tagging.lookup import RADIUS
from embedlab.inference.tagging.window import WindowLayout, WindowNetwork


class Network(nn.Module):
    """Three relu streams over a five-word window, joined by a tanh layer."""

    def __init__(self, layout: WindowLayout) -> None:
        super().__init__()
        self.layout = layout
        sizes = layout.layers()
        self.left = nn.Linear(*sizes["left"])
        self.centre = nn.Linear(*sizes["centre"])
        self.right = nn.Linear(*sizes["right"])
        self.joint = nn.Linear(*sizes["joint"])
        self.output = nn.Linear(*sizes["output"])
        self.learnt = nn.ParameterDict()
        for name, values in layout.vocabularies.items():
            rows = 1 + len(values)
            self.learnt[name] = torch.zeros(rows, layout.dim) if name == TUNING else torch.randn(rows, WIDTH)

    def forward(self, windows: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        """The logits of each window, whose words are rows of the `table` and of the features' `ids`."""
        parts = windows.split([RADIUS, 1, RADIUS], dim=1)
        layers = self.left, self.centre, self.right
        streams = [layer(self._inputs(part, table, ids)) for layer, part in zip(layers, parts, strict=True)]
        logits: Tensor = self.output(self.joint(torch.cat(streams, dim=1).relu_()).tanh_())
        return logits

    def _inputs(self, words: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        """One stream's input: the vectors of its words, each with its learnt features, side by side."""
        parts = [embedding(words, table)]
        for column, name in enumerate(self.layout.vocabularies):
            feature = ids[words, column]
            if name == TUNING:
                change = embedding(feature, self.learnt[name], sparse=True)
                parts[0] = parts[0].addcmul(change, (feature > 0)[..., None].float(), value=TUNING_GAIN)
            else:
                parts.append(embedding(feature, self.learnt[name]))
        joined = torch.cat(parts, dim=2) if len(parts) > 1 else parts[0]
        return joined.flatten(1)

    def in_numpy(self) -> WindowNetwork:
        """A copy of the network as it stands, which tags without PyTorch."""
        weights = {name: values.float().cpu().numpy().copy() for name, values in self.state_dict().items()}
        return WindowNetwork(self.layout, weights)
