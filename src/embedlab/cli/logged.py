"""What a job tells its logger of its settings and its score."""

from collections.abc import Mapping
from typing import Any

from embedlab.cli.context import Context
from embedlab.config.job import Job
from embedlab.experiment.tracking import TrackedJob
from embedlab.results.result import Result
from embedlab.results.spelling import name_of

_DETAILS = "macro_f1", "recall@10", "recall@100", "mrr@10", "texts_per_second", "pooling"  # that are logged
_SUBSCORES = "semantic", "syntactic"  # details that are scores in their own right


def tracked_job(job: Job, context: Context, asked: Result) -> TrackedJob:
    """The job as its logger knows it, with keys to group and filter runs by, from its unscored result."""
    keys: dict[str, Any] = {
        "name": name_of(asked),
        "embedding": asked.embedding,
        "combination": asked.combination,
        "sources": "+".join(asked.sources),
        "data": job.settings.data.name,
        "seed": asked.seed,
    }
    if asked.task:
        keys |= {"task": asked.task, "dataset": asked.dataset}
        task = job.task()
        if "seed" in task.spec.settings:
            keys[f"{task.kind.section}_seed"] = task.spec.settings["seed"]
    keys |= {key.replace(".", "_"): value for key, value in asked.settings.items()}  # W&B nests at a dot
    name = "-".join(filter(None, [keys["name"], asked.task, f"seed{asked.seed}"]))
    config = {**keys, "settings": job.settings.for_logger}
    return TrackedJob(name, context.command.name, context.launch, context.folder, config)


def numbers(result: Result) -> dict[str, Any]:
    """The score, its interval and its main details, under the keys that are logged."""
    found = _measures(vars(result))
    if result.score is not None:  # under its own key too, since a W&B panel cannot filter runs by task
        found[f"scores/{result.task}"] = result.score
    found |= {name: result.details[name] for name in _DETAILS if name in result.details}
    for name in _SUBSCORES:
        if name in result.details:
            found |= _measures(result.details[name], f"{name}_")
    return found


def _measures(score: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    low, high = score["ci95"] or (None, None)
    found = {"score": score["score"], "ci95_low": low, "ci95_high": high, "coverage": score["coverage"]}
    return {prefix + name: value for name, value in found.items() if value is not None}
