"""Fused CPU updates. Each has a plain PyTorch twin in its model, and a test holds the two together."""
