"""The loop that trains any LightningModule of ours, with its optimisers, checkpoints, DDP and curve."""
