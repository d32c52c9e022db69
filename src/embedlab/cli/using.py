"""The jobs of `tag`, `classify` and `search`, which load or fit a predictor, and answer with it."""

import json
from typing import cast

from embedlab.cli import classifying, jobs, outputs, saving
from embedlab.cli.context import Context
from embedlab.config.job import Job
from embedlab.errors import EmbedlabError
from embedlab.experiment.predictors import check_predicts
from embedlab.formats import spreadsheet
from embedlab.formats.corpora import Reading
from embedlab.inference.errors import visible
from embedlab.inference.predictor import P
from embedlab.inference.tagging.tagger import Tagger
from embedlab.inference.texts.classifier import Classifier
from embedlab.inference.texts.index import Index
from embedlab.system import progress
from embedlab.tasks.tagging.new_text import as_columns, as_json, by_line, by_sentence


def tag(job: Job, context: Context) -> None:
    reading = None
    if outputs.has_input(
        job, Tagger.kind, job.settings.text.path, "the text to tag, as in text.path=new.txt"
    ):
        (reading,) = job.new_text.readings("text")
        reading.announce(job.new_text.title)
    tagger = _predictor(Tagger, job, context)
    if reading:
        _write_tags(job, tagger, reading)


def classify(job: Job, context: Context) -> None:
    sources = classifying.sources_of(job)
    classifier = _predictor(Classifier, job, context)
    if sources:
        classifying.write_labels(job, classifier, sources)


def search(job: Job, context: Context) -> None:
    has_queries = outputs.has_input(
        job, Index.kind, job.settings.queries, "the queries, as in 'queries=[a,b]'"
    )
    index = _predictor(Index, job, context)
    if has_queries:
        _write_hits(job, index)


def _predictor(kind: type[P], job: Job, context: Context) -> P:
    """The predictor in the file of `load`, or else the one that the settings describe, saved if asked."""
    if path := job.settings.loads.get(kind.kind):
        saving.check(job, context.command.name, None)
        for override in context.command.overrides:
            if override.is_inside("task") or override.section in ("embedding", "combination"):
                raise EmbedlabError(
                    f"{override.key} is for making a new {kind.kind}, and would not change the one in "
                    f"{path}: leave out either it or {kind.kind}.load."
                )
        return kind.load(job.settings.located(path))
    check_predicts(kind.kind, job.task(needs_data=False))
    task = job.task()
    if task.kind.scores_texts and not (task.origin.files or job.settings.task.get("dataset")):
        data = "task.documents" if kind is Index else "task.train"
        raise EmbedlabError(f"Give {kind.kind}.load=FILE, or {data} to make one from.")
    row = job.contender()
    check_predicts(kind.kind, task, row)
    saving.check(job, context.command.name, task, row)
    fitted = jobs.fit(job, context, row, task)
    saving.save(job, context, fitted, progress.note)
    return cast(P, fitted.open())


def _write_tags(job: Job, tagger: Tagger, reading: Reading) -> None:
    is_jsonl = outputs.is_jsonl(job)
    texts, spelt = (by_line, as_json) if is_jsonl else (by_sentence, as_columns)
    count = 0
    with outputs.opened(job) as file:
        for tags in tagger.stream(texts(reading)):
            if file.write(spelt(tags).encode()):
                count += 1
        if not count:
            raise EmbedlabError(f"{job.settings.text.path} is empty: there is nothing to tag.")
    path = job.settings.export.path
    labelled = f"{count:,} {'texts' if is_jsonl else 'sentences'}, model-labelled"
    progress.note(f"{path} holds {labelled}." if path else f"Tagged {labelled}.")


def _write_hits(job: Job, index: Index) -> None:
    """Write the best documents for each query: as JSON Lines, as a table in a file, or to be read."""
    found = [(query, index.search(query, job.settings.count)) for query in job.settings.queries or ()]
    if outputs.is_jsonl(job):
        records = ({"query": query, "hits": [hit._asdict() for hit in hits]} for query, hits in found)
        text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    elif job.settings.export.path:
        rows = [("query", "rank", "id", "score")]
        for query, hits in found:
            rows += [(query, str(rank), hit.id, f"{hit.score:.6g}") for rank, hit in enumerate(hits, 1)]
        text = spreadsheet.as_csv(rows, outputs.separator(job))
    else:
        for query, hits in found:
            lines = [f"  {hit.score:8.3f}  {visible(hit.id)}" for hit in hits]
            print(visible(query), *(lines or ["  no document matches"]), sep="\n")
        return
    with outputs.opened(job) as file:
        file.write(text.encode(errors="replace"))
