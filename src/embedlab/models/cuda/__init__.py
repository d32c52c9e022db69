"""The fast paths of an NVIDIA GPU: Triton kernels, and whole steps replayed as CUDA graphs."""
