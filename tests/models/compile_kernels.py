"""Compiles the Triton kernels for the oldest and a recent GPU. Its interpreter must be off."""

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from embedlab.models.cuda import glove, joint, negative_sampling, softmax
from embedlab.training.cuda import OLDEST

# The oldest has neither bfloat16 nor TF32.
for capability, logits, precision in (OLDEST, "*fp32", "ieee"), (90, "*bf16", "tf32"):
    sampling = [True, 200, 10, 6, 16, 16, 256, precision]
    for kernel, types, values in [
        (negative_sampling._update, "*fp32 *fp32 *i32 *i64 i32 *fp32 fp32", sampling),
        (glove._update, "*fp32 *fp32 *i32 i32 *fp32 fp32 fp32", [200, 208, 200, 201, 202, 256]),
        (joint._update, "*fp32 *fp32 *i32 *fp32 *i32 *i32 *fp32 i32 *fp32 fp32", [200, 40, 36, 16, 256]),
        (softmax._to_gradient, f"{logits} *i64 *fp32 fp32", [1000, 1024]),
    ]:
        signature = dict(zip(kernel.arg_names, types.split() + ["constexpr"] * len(values), strict=True))
        constants = dict(zip(kernel.arg_names[-len(values) :], values, strict=True))
        source, target = ASTSource(kernel, signature, constants), GPUTarget("cuda", capability, 32)
        print(triton.compile(source, target, {"num_stages": 1}).metadata.shared)
