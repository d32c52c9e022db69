"""Numba: how kernels are compiled, vector instructions, and the fast path of `Embedding.encode`."""
