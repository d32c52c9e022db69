"""The Triton kernels, which are the fast paths of an NVIDIA GPU."""
