"""Each model's peer, and its vectors, which are kept so that a slow peer trains once for each seed."""

from collections.abc import Callable
from importlib.metadata import version
from typing import NamedTuple

from benchmarks import trainers
from benchmarks.inputs import NEGATIVES, RATES, SUBSAMPLE, WINDOW, X_MAX, Setup
from benchmarks.trainers import Run
from embedlab import Embedding
from embedlab.store.vectors import open_embedding, save_embedding
from embedlab.system.digests import digest


class Peer(NamedTuple):
    name: str
    run: Callable[[Setup, str, int], Run]
    takes_seed: bool = True


PEERS = {
    "skipgram": Peer("gensim", trainers.gensim),
    "cbow": Peer("gensim", trainers.gensim),
    "joint": Peer("FastText", trainers.gensim),
    "glove": Peer("Stanford GloVe", trainers.stanford_glove),
    "deps": Peer("word2vecf", trainers.word2vecf, takes_seed=False),
}


def kept_vectors(setup: Setup, model: str, seed: int, fresh: Embedding | None = None) -> Embedding:
    """The peer's vectors from an earlier run. Failing those, the `fresh` ones or new ones are kept."""
    folder, program = (setup.glove, "glove") if model == "glove" else (setup.word2vecf, "word2vecf")
    recipe = {
        "peer": version("gensim") if PEERS[model].name == "gensim" else folder and digest(folder / program),
        "corpus": setup.corpus_digest,
        "model": model,
        "seed": seed,
        "epochs": setup.epochs_of(model),
        "threads": setup.threads,
        "settings": [setup.dim, setup.min_count, WINDOW, NEGATIVES, SUBSAMPLE, X_MAX, RATES[model]],
    }

    def vectors() -> Embedding:
        return PEERS[model].run(setup, model, seed).embedding if fresh is None else fresh

    return open_embedding(setup.kept.get("peer", recipe, lambda folder: save_embedding(vectors(), folder)))
