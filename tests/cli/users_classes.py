"""Classes that a user might write, for YAML files outside the checkout to name."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedlab import Embedding
from embedlab.combine.concat import Concat
from embedlab.component import Component
from embedlab.settings import one_of
from embedlab.tasks.base import Score, Task


@dataclass
class Constant(Component):
    """Its settings have the names of built-in ones, and other meanings."""

    shared = ("dim",)
    rules: ClassVar = {"epochs": one_of("few", "many")}

    corpus: object
    dim: int
    epochs: str
    lr: float

    def learn(self, title, runtime):
        return Embedding(self.corpus.words, np.full((len(self.corpus.words), self.dim), self.lr))


@dataclass
class Scaled(Concat):
    rules: ClassVar = {"power": one_of("on", "off")}

    power: str


@dataclass
class Width(Task):
    """Needs no data, and has no dev score."""

    batch_size: float = 1

    def evaluate(self, embedding, runtime):
        return Score("width", embedding.dim * self.batch_size, None, 1, {})


class WidthWithDev(Width):
    def dev_score(self, embedding, runtime):
        return -embedding.dim
