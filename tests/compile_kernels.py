"""Compiles the Triton kernels for the oldest and a recent GPU. Its interpreter must be off."""

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from embedlab.models.cuda import glove, negative_sampling, softmax
from embedlab.models.cuda.support import OLDEST

KERNELS = [
    (negative_sampling._update, "*fp32 *fp32 *i32 *i64 i32 *fp32 fp32", [True, 200, 10, 6, 16, 16, 256]),
    (glove._update, "*fp32 *fp32 *i32 i32 *fp32 fp32", [200, 208, 200, 201, 202, 256]),
    (softmax._to_gradient, "*bf16 *i64 *fp32 fp32", [1000, 1024]),
]

for capability in OLDEST, 90:
    for kernel, types, values in KERNELS:
        signature = dict(zip(kernel.arg_names, types.split() + ["constexpr"] * len(values), strict=True))
        source = ASTSource(
            kernel, signature, dict(zip(kernel.arg_names[-len(values) :], values, strict=True))
        )
        target = GPUTarget("cuda", capability, 32)
        print(triton.compile(source, target, {"num_stages": 1}).metadata.shared)
