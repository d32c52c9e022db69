"""The five embedding trainers, and the loop that trains any LightningModule of ours."""
