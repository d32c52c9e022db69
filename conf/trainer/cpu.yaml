accelerator: cpu
kernels: true  # false trains through the plain PyTorch steps
