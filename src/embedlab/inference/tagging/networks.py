"""The networks that a tagger may have, and the record that tells them apart in a file."""

from collections.abc import Mapping
from typing import Any

from ..errors import NewerFormatError
from ..steps import Matrix
from .bilstm import BiLSTMLayout, BiLSTMNetwork
from .features import FEATURES
from .window import WindowLayout, WindowNetwork

Network = WindowNetwork | BiLSTMNetwork

_WINDOW, _BILSTM = 1, 2  # the record's `format`. A release refuses one that is higher than it knows


def record_of(network: Network) -> dict[str, Any]:
    """The JSON that a file holds beside the network's weights."""
    return {"format": _WINDOW if isinstance(network, WindowNetwork) else _BILSTM, **network.layout._asdict()}


def network_of(record: Mapping[str, Any], weights: Mapping[str, Matrix], path: object) -> Network:
    """The network that a file holds. Raises ValueError if its weights do not fit its record."""
    fields = dict(record)
    format = fields.pop("format")
    network: Network
    if format == _WINDOW:
        network = WindowNetwork(WindowLayout(**fields), weights)
    elif format == _BILSTM:
        network = BiLSTMNetwork(BiLSTMLayout(**fields), weights)
    else:
        raise NewerFormatError(path)
    shapes = {name: values.shape for name, values in weights.items()}
    if shapes != network.layout.shapes() or network.layout.vocabularies.keys() - FEATURES.keys():
        raise ValueError("its weights do not fit its layout")
    return network
