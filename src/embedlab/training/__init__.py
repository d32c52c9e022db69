"""The loop that trains any LightningModule of ours, with checkpoints, DDP and monitoring."""
