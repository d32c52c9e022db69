"""One embedding model a file, with its kernels beside it, and the baselines."""

from embedlab.models.declared import DECLARATIONS

__all__ = ["DECLARATIONS"]
