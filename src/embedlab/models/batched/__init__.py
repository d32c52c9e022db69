"""What the kernels do, as PyTorch operations on whole batches, for any device."""
