accelerator: gpu
kernels: true  # false takes plain PyTorch steps: no Triton, CUDA graphs or bfloat16
