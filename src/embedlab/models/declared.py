"""What the LightningModules declare: their names in the store, their rules and their standard settings.

A model inherits from its declaration here, and `DECLARATIONS` lists that under the model's `_target_`.
`ComponentSpec` reads a declaration in the place of its model, so that checking settings, and finding an
answer in the store, do not import PyTorch. A model that is not listed works too, but is imported for those.
"""

from typing import ClassVar

from embedlab.component import Component
from embedlab.settings import COUNT, NOT_NEGATIVE, POSITIVE, SHARE, WIDTH, number, one_of, or_null, whole

NEGATIVES = whole(1, 1_000)
POSITIONS = whole(1, 10)
SUBSAMPLE = SHARE._replace(wanted="a number from 0 (keep every word) to below 1")


class EmbeddingModel(Component):
    rules: ClassVar = {"epochs": COUNT, "lr": POSITIVE}
    shared: ClassVar[tuple[str, ...]] = ("dim", "window", "seed")  # the general settings that it is given
    needs: ClassVar[str | None] = None  # `spellings` or `documents`, which an older corpus may lack
    uses_trainer = True


class NegativeSampling(EmbeddingModel):
    rules: ClassVar = {"negatives": NEGATIVES}


class WindowModel(NegativeSampling):
    rules: ClassVar = {"subsample": SUBSAMPLE}


class CBOW(WindowModel):
    store_id = "embedlab.models.cbow.CBOW"
    standard: ClassVar = {
        "epochs": (100, 30, 12, 5),
        "lr": (0.1, 0.05, 0.05, 0.05),
        "negatives": (5, 5, 11, 11),
        "subsample": (1e-3, 1e-4, 1e-4, 1e-4),
    }


class SkipGram(WindowModel):
    store_id = "embedlab.models.skipgram.SkipGram"
    standard: ClassVar = {
        "epochs": (60, 20, 12, 5),
        "lr": (0.05, 0.025, 0.025, 0.025),
        "negatives": 5,
        "subsample": (3e-4, 1e-4, 5e-5, 5e-5),
    }


class GloVe(EmbeddingModel):
    store_id = "embedlab.models.glove.GloVe"
    rules: ClassVar = {"x_max": POSITIVE, "clip": or_null(POSITIVE)}
    key_defaults: ClassVar = {"clip": None}
    fully_whitened = 100_000
    standard: ClassVar = {
        "epochs": (25, 25, 15, 15),
        "lr": (0.4, 0.2, 0.15, 0.05),
        "x_max": (3, 30, 30, 100),
    }


class CSLM(EmbeddingModel):
    store_id = "embedlab.models.cslm.CSLM"
    rules: ClassVar = {
        "batch_size": COUNT,
        "held_out": COUNT,
        "samples": COUNT,
        "shortlist": COUNT,
        "hidden": WIDTH,
        "softmax": one_of("full", "sampled"),
    }
    standard: ClassVar = {"epochs": (6, 2, 1, 1), "lr": (0.006, 0.004, 0.003, 0.001)}
    shared = ("dim", "seed")


class Deps(NegativeSampling):
    store_id = "embedlab.models.deps.Deps"
    rules: ClassVar = {"context_min_count": COUNT}
    standard: ClassVar = {"epochs": (100, 10, 4, 3), "lr": (0.2, 0.06, 0.05, 0.025), "negatives": 5}
    shared = ("dim", "seed")


class Structured(NegativeSampling):
    store_id = "embedlab.models.structured.Structured"
    rules: ClassVar = {"positions": POSITIONS, "subsample": SUBSAMPLE}
    standard: ClassVar = {
        "epochs": (100, 12, 4, 3),
        "lr": (0.1, 0.05, 0.05, 0.025),
        "negatives": 5,
        "subsample": 1e-3,
    }
    shared = ("dim", "seed")


class Joint(EmbeddingModel):
    store_id = "embedlab.models.joint.Joint"
    rules: ClassVar = {
        "negatives": NEGATIVES,
        "subsample": SUBSAMPLE,
        "positions": POSITIONS,
        "ngram_min_count": COUNT,
        "ngram_share": number(lambda x: 0 <= x <= 1, "a number from 0 to 1"),
        "min_n": whole(1, 20),
        "max_n": whole(1, 20),
        "position_weight": NOT_NEGATIVE,
        "dependency_weight": NOT_NEGATIVE,
        "context_weight": NOT_NEGATIVE,
    }
    standard: ClassVar = {
        "epochs": (40, 12, 12, 4),
        "lr": (0.05, 0.035, 0.025, 0.025),
        "negatives": (10, 10, 14, 14),
        "subsample": (3e-4, 1e-4, 7e-5, 7e-5),
        "position_weight": 1.0,
        "context_weight": 0.35,
        "ngram_share": (1.0, 0.8, 0.7, 0.7),
        "min_n": (1, 3, 3, 3),
        "max_n": (4, 5, 5, 5),
        "ngram_min_count": (2, 3, 3, 3),
    }
    needs = "spellings"


class Contrastive(EmbeddingModel):
    store_id = "embedlab.models.contrastive.Contrastive"
    rules: ClassVar = {"batch_size": whole(2, 100_000), "temperature": POSITIVE}
    standard: ClassVar = {"epochs": (25, 40, 8, 1), "temperature": (0.16, 0.12, 0.12, 0.12)}
    shared = ("dim", "seed")
    needs = "documents"
    fully_whitened = None  # the lengths of its rows are their weights, which centring would spoil


class Distilled(EmbeddingModel):
    store_id = "embedlab.models.distilled.Distilled"
    rules: ClassVar = {
        "sentences": COUNT,
        "longest": whole(2, 1000),
        "candidates": COUNT,
        "batch_size": COUNT,
        "prior": NOT_NEGATIVE,
    }
    standard: ClassVar = {
        "sentences": (100_000, 56_000, 56_000, 56_000),
        "longest": (40, 14, 14, 14),
        "candidates": (1, 4, 4, 4),
        "epochs": (12, 6, 4, 4),
        "prior": (0.1, 0.2, 0.4, 0.4),
    }
    key_defaults: ClassVar = {"longest": 40, "candidates": 1}
    shared = ("dim", "seed")
    has_teacher = True  # it is given a function that encodes texts, after the corpus


DECLARATIONS: dict[str, type[EmbeddingModel]] = {
    "embedlab.models.cbow.CBOW": CBOW,
    "embedlab.models.contrastive.Contrastive": Contrastive,
    "embedlab.models.cslm.CSLM": CSLM,
    "embedlab.models.deps.Deps": Deps,
    "embedlab.models.distilled.Distilled": Distilled,
    "embedlab.models.glove.GloVe": GloVe,
    "embedlab.models.joint.Joint": Joint,
    "embedlab.models.skipgram.SkipGram": SkipGram,
    "embedlab.models.structured.Structured": Structured,
}
