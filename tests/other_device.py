"""A fake GPU: tensors that compute on the CPU but neither mix with its tensors nor become NumPy."""

from collections import Counter
from contextlib import contextmanager
from functools import partial
from unittest import mock

import pytorch_lightning as pl
import torch
from pytorch_lightning.strategies import SingleDeviceStrategy
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, local):
        strides = (
            {} if local.is_sparse else {"strides": local.stride(), "storage_offset": local.storage_offset()}
        )
        remote = cls._make_wrapper_subclass(cls, local.shape, dtype=local.dtype, device=DEVICE, **strides)
        remote.local = local
        return remote

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise AssertionError("a tensor was left on the device")

    def tolist(self):
        return self.cpu().tolist()


class Device(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.generators = Counter(), []

    def generator(self, device="cpu", make=torch.Generator):
        generator = make()
        if device == DEVICE:
            self.generators.append(generator)
        return generator

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        remote = {id(tensor.local): tensor for tensor in tensors if isinstance(tensor, Remote)}
        if remote and func is not aten.copy_.default:
            assert all(isinstance(t, Remote) or t.dim() == 0 for t in tensors), f"{func} mixes devices"
        there = kwargs["device"] == DEVICE if kwargs.get("device") else bool(remote)
        if kwargs.get("generator"):
            assert there == (kwargs["generator"]._cdata in [g._cdata for g in self.generators]), func
        if there and func.overloadpacket is aten.randint:
            assert all(bound < 2**31 for bound in args if isinstance(bound, int)), "MPS draws in int32"
        if kwargs.get("device"):
            kwargs["device"] = torch.device("cpu")
        self.calls["there" if there else "here"] += 1
        args, kwargs = tree_map_only(Remote, lambda tensor: tensor.local, (args, kwargs))
        result = func(*args, **kwargs)
        if not there:
            return result
        assert all(getattr(t, "dtype", 0) != torch.float64 for t in tree_leaves(result)), "MPS has no float64"
        return tree_map_only(torch.Tensor, lambda t: remote[id(t)] if id(t) in remote else Remote(t), result)


def _tensor(data, device="cpu", make=torch.tensor, **options):
    return make(data, **options).to(device)


@contextmanager
def other_device():
    """Within the block, Lightning trains on the fake, which has neither sparse nor fused operations."""
    device, trainer, adam, embedding = Device(), pl.Trainer, torch.optim.Adam, torch.nn.functional.embedding
    with (
        mock.patch(
            "pytorch_lightning.Trainer",
            partial(trainer, strategy=SingleDeviceStrategy(DEVICE), inference_mode=False),
        ),
        mock.patch("pytorch_lightning.accelerators.CPUAccelerator.setup_device"),
        mock.patch("torch.Generator", device.generator),
        mock.patch("torch.tensor", _tensor),
        mock.patch("torch.__future__._overwrite_module_params_on_conversion", True),
        mock.patch("torch.optim.Adam", lambda weights, **fused: adam(weights)),
        mock.patch("torch.optim.AdamW", lambda weights, **fused: adam(weights)),
        mock.patch("embedlab.training.descent.DeviceRowAdam", adam),
        mock.patch("embedlab.models.cslm.embedding", lambda rows, table, sparse: embedding(rows, table)),
        device,
    ):
        yield device
