"""One embedding model a file, with its kernels beside it, and the baselines."""
