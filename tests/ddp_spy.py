"""A CSLM whose ranks write down what they see. The other ranks import it, so it has a module of its own."""

import os

import torch

from embedlab.models.cslm import CSLM


class Spy(CSLM):
    folder = None
    dies_at = None

    def training_step(self, batches, index):
        if self.global_rank and index == self.dies_at:
            os._exit(9)
        self.seen = [*getattr(self, "seen", []), *(torch.column_stack(batch) for batch in batches)]
        return super().training_step(batches, index)

    def on_train_end(self):
        super().on_train_end()
        seen = {"batches": self.seen, "weights": self.state_dict(), "pid": os.getpid()}
        torch.save(seen, self.folder / f"{self.global_rank}.pt")
        torch.distributed.barrier()
