"""The file in which a score's entry keeps the tagger's network, without its embedding."""

import json
from pathlib import Path

import safetensors.numpy

from embedlab.inference.tagging.networks import Network, network_of, record_of
from embedlab.inference.tensors import TensorFile

WEIGHTS = "tagger.safetensors"


def to_bytes(network: Network) -> bytes:
    return safetensors.numpy.save(dict(network.weights), {"tagger": json.dumps(record_of(network))})


def read_network(path: Path) -> Network:
    file = TensorFile.open(path, mmap=False)
    return network_of(json.loads(file.metadata["tagger"]), file.tensors(), path)
