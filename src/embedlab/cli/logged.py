"""What a job tells its logger of its settings and its score."""

from collections.abc import Mapping
from typing import Any

from embedlab.results.result import Result
from embedlab.results.spelling import name_of

_OF_TEXTS = "macro_f1", "recall@10", "recall@100", "mrr@10", "texts_per_second", "pooling"


def keys(config: Mapping[str, Any], result: Result) -> dict[str, Any]:
    """Keys to group and filter runs by. W&B would take a dot for nesting."""
    named = {"name": name_of(result), "embedding": result.embedding, "combination": result.combination}
    named |= {"sources": "+".join(result.sources), "data": config["data"]["name"], "seed": config["seed"]}
    named |= {"task": result.task, "dataset": result.dataset} if result.task else {}
    named |= {"tagger_seed": config["tagger"]["seed"]} if "tagger.epochs" in result.settings else {}
    return named | {key.replace(".", "_"): value for key, value in result.settings.items()}


def numbers(result: Result) -> dict[str, Any]:
    def measured(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        low, high = values["ci95"] or (None, None)
        found = {
            "score": values["score"],
            "ci95_low": low,
            "ci95_high": high,
            "coverage": values["coverage"],
        }
        return {prefix + name: value for name, value in found.items() if value is not None}

    found = measured(vars(result))
    if result.score is not None:  # under its own key too, since a W&B panel cannot filter runs by task
        found[f"scores/{result.task}"] = result.score
    found |= {name: result.details[name] for name in _OF_TEXTS if name in result.details}
    for name in "semantic", "syntactic":
        if name in result.details:
            found |= measured(result.details[name], f"{name}_")
    return found
