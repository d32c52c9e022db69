"""Runs with known outcomes, for the tests of the report."""

import numpy as np

from embedlab.results.grid import Grid
from embedlab.results.result import Result
from embedlab.results.runs import Run
from embedlab.results.standings import Standings
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Pairs, Sentences

CORPUS = {"name": "text", "size": 10**7, "min_count": 3, "lowercase": True}


def tagged(right, wrong=0, start=0):
    """One-word sentences, of which `right`, from `start` on, are tagged right."""
    correct = np.roll(np.arange(right + wrong) < right, start)
    return Sentences(np.column_stack([correct, np.ones((len(correct), 2))]))


def metadata(name, seed=1, **settings):
    own = {"dim": 8, "window": 5, "seed": seed, **settings}
    shape = {"words": 1000, "dim": own["dim"], "seconds": 10 * len(name)}
    return {"name": name, "digest": f"{name}{seed}{own}", "corpus": CORPUS, "settings": own, **shape}


def scored(name, outcomes, task="pos", seed=1, tagger_seed=1, of=(), dataset="set", settings=(), **changes):
    """`of` names the sources of a PCA."""
    found, settings = estimate(outcomes), dict(settings)
    provenance = metadata(name, seed, **{key: settings[key] for key in ("dim", "window") if key in settings})
    is_tagging = isinstance(outcomes, Sentences)
    fields = {
        "embedding": name,
        "combination": "pca" if of else "concat",
        "task": task,
        "family": "Tagging" if is_tagging else "Similarity",
        "dataset": dataset,
        "seed": seed,
        "metric": "spearman" if isinstance(outcomes, Pairs) else "accuracy",
        "score": found.score,
        "ci95": list(found.interval),
        "coverage": float(outcomes.covered.mean()),
        "details": {"tagger": {}} if is_tagging else {},
        "sources": list(of) or [name],
        "settings": settings,
        "provenance": provenance | ({"sources": [metadata(own, seed) for own in of]} if of else {}),
        "key": f"{provenance['digest']}{task}{dataset}{tagger_seed}{settings}",
    }
    return Run(Result(**fields | changes), outcomes)


def standings(*runs):
    return Standings(Grid.of(runs))
