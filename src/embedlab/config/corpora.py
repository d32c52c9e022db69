"""From the settings of a corpus, or of a text to tag, to its recipe."""

from dataclasses import replace

from embedlab.config.schema import Settings, TextSettings
from embedlab.config.tasks import TaskBuilder
from embedlab.effort import CLASSIC
from embedlab.experiment.corpora import CorpusRecipe, TaskTexts, Tokens


def training_corpus(settings: Settings, tasks: TaskBuilder, tokens: Tokens | None) -> CorpusRecipe:
    """The text that models are trained on: the task's, or the user's `tokens` or files, or the preset's."""
    if settings.task_is_corpus:
        task = tasks.own
        title = task.origin.dataset or next(filter(None, task.origin.files.values()))
        texts = TaskTexts(lambda: task.kind.corpus(task.data.items))
        return replace(text_recipe(settings, TextSettings()), name=f"texts of {title}", tokens=texts)
    corpus = text_recipe(settings, settings.corpus)
    return replace(corpus, tokens=tokens, held_out=tasks.held_out) if corpus.path else corpus


def text_recipe(settings: Settings, text: TextSettings) -> CorpusRecipe:
    """The files that `text` names, or without any the preset's corpus."""
    path = text.path
    if path:
        path = list(map(settings.located, path)) if isinstance(path, list) else settings.located(path)
    return CorpusRecipe(
        settings.data.corpus,
        path,
        min_count=settings.min_count,
        lowercase=settings.lowercase,
        format=text.format,
        encoding=text.encoding,
        field=text.field,
        hides_private=settings.effort != CLASSIC,
    )
