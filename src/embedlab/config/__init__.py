"""From Hydra's composed settings to typed objects."""
