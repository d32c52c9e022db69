"""The paper's tagger: three relu streams over a five-word window, joined by a tanh layer."""

import json
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.numpy
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from embedlab.errors import NewerFormatError
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.tasks.tagging import features
from embedlab.tasks.tagging.features import TUNING, WIDTH, Vocabularies
from embedlab.tasks.tagging.viterbi import best_valid_in_batches
from embedlab.tasks.tagging.windows import RADIUS, Lookup

_FORMAT = 1
_TUNING_GAIN = 3  # a word meets few steps, so each counts this many times over; 10 does worse on dev


class Layout(NamedTuple):
    dim: int
    labels: list[str]
    vocabularies: Vocabularies
    viterbi: bool = False
    units: int = 100  # in the centre's stream; the other two, and the joint layer, have three times as many


class Network(nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout, units = layout, layout.units
        width = layout.dim + WIDTH * len(layout.vocabularies.keys() - {TUNING})
        self.left = nn.Linear(RADIUS * width, 3 * units)
        self.centre = nn.Linear(width, units)
        self.right = nn.Linear(RADIUS * width, 3 * units)
        self.joint = nn.Linear(7 * units, 3 * units)
        self.output = nn.Linear(3 * units, len(layout.labels))
        self.learnt = nn.ParameterDict()
        for name, values in layout.vocabularies.items():
            rows = 1 + len(values)
            self.learnt[name] = torch.zeros(rows, layout.dim) if name == TUNING else torch.randn(rows, WIDTH)

    def forward(self, windows: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        """`windows` has rows of the `table` of vectors, and of the features' `ids`."""
        parts = windows.split([RADIUS, 1, RADIUS], dim=1)
        layers = self.left, self.centre, self.right
        streams = [layer(self._inputs(part, table, ids)) for layer, part in zip(layers, parts, strict=True)]
        logits: Tensor = self.output(self.joint(torch.cat(streams, dim=1).relu_()).tanh_())
        return logits

    def _inputs(self, words: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        parts = [embedding(words, table)]
        for column, name in enumerate(self.layout.vocabularies):
            feature = ids[words, column]
            if name == TUNING:
                change = embedding(feature, self.learnt[name], sparse=True)
                parts[0] = parts[0].addcmul(change, (feature > 0)[..., None].float(), value=_TUNING_GAIN)
            else:
                parts.append(embedding(feature, self.learnt[name]))
        return (torch.cat(parts, dim=2) if parts[1:] else parts[0]).flatten(1)

    def ids(self, lookup: Lookup) -> Tensor:
        return torch.tensor(features.ids(lookup.words, self.layout.vocabularies), dtype=torch.int64)

    @torch.no_grad()
    def tag(
        self, sentences: Sequence[TaggedSentence], lookup: Lookup, table: Tensor, ids: Tensor
    ) -> list[list[str]]:
        labels, lengths = self.layout.labels, [len(sentence.words) for sentence in sentences]
        batches = lookup.windows(sentences).to(table.device).split(1024)
        logits = (self(batch, table, ids).cpu().numpy() for batch in batches)
        chosen = (
            best_valid_in_batches(logits, lengths, labels)
            if self.layout.viterbi
            else (part.argmax(axis=1) for part in logits)
        )
        tags = (labels[place] for part in chosen for place in part.tolist())
        return [list(islice(tags, length)) for length in lengths]

    def record(self) -> dict[str, Any]:
        return {"format": _FORMAT, **self.layout._asdict()}

    def to_bytes(self) -> bytes:
        weights = {name: values.cpu() for name, values in self.state_dict().items()}
        return safetensors.torch.save(weights, {"tagger": json.dumps(self.record())})

    @classmethod
    def read(cls, path: Path) -> "Network":
        with safetensors.safe_open(path, "numpy") as file:
            return cls.of(json.loads(file.metadata()["tagger"]), safetensors.numpy.load_file(path), path)

    @classmethod
    def of(cls, record: dict[str, Any], weights: Mapping[str, Any], path: Path) -> "Network":
        if record.pop("format") > _FORMAT:
            raise NewerFormatError(path)
        with torch.device("meta"):  # so that it draws no random numbers
            network = cls(Layout(**record))
        network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()}, assign=True)
        return network
