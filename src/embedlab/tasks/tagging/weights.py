"""The file in which a score's entry keeps the tagger's network, without its embedding."""

import json
from pathlib import Path

import safetensors.numpy

from embedlab.inference.tagging.window import WindowNetwork
from embedlab.inference.tensors import TensorFile

WEIGHTS = "tagger.safetensors"


def to_bytes(network: WindowNetwork) -> bytes:
    return safetensors.numpy.save(dict(network.weights), {"tagger": json.dumps(network.record())})


def read_network(path: Path) -> WindowNetwork:
    file = TensorFile.open(path, mmap=False)
    return WindowNetwork.of(json.loads(file.metadata["tagger"]), file.tensors(), path)
