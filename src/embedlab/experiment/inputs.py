"""From a recipe to the text, the vector file or the task data that it names."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from embedlab import progress
from embedlab.corpus import build
from embedlab.corpus.passages import Passage, join_sentences, read_passages
from embedlab.datasets import benchmark_parts, catalogue, licensed, pretrained, public, sample
from embedlab.datasets.own import own_splits
from embedlab.datasets.parsing import Parser
from embedlab.digests import digest
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.recipes import CorpusRecipe, FileRecipe, TaskRecipe
from embedlab.files import expand
from embedlab.formats import tokeniser
from embedlab.formats.benchmarks import read_pairs, read_questions
from embedlab.formats.corpora import Reading
from embedlab.formats.paths import find_one, find_sources
from embedlab.formats.source import Source
from embedlab.formats.tagged.sentences import Wanted
from embedlab.formats.vectors import pickled
from embedlab.formats.vectors import read as vector_reading

_CORPORA = list(catalogue.CORPUS_CREDITS)
_PARSED_WIKIPEDIA = "corpora/enwiki-2015-AA.conllu.xz"


class CorpusText:
    """The user's files, or those of a preset. Without a `parser`, the open corpus must be parsed already."""

    def __init__(self, recipe: CorpusRecipe, data_dir: Path, parser: Parser | None = None) -> None:
        self.recipe, self.name = recipe, recipe.title
        self.reading: Reading | None = None  # the sample has none
        if recipe.path is not None:
            self.reading = own_reading(recipe)
        elif recipe.name not in _CORPORA:
            raise EmbedlabError(
                f"There is no corpus called {recipe.name!r}: {suggest(recipe.name, _CORPORA)}"
            )
        elif recipe.name != "sample":
            is_open = recipe.name == "enwiki-aa"
            files = [_wikipedia(data_dir, parser)] if is_open else licensed.GIGAWORD.files(data_dir)[0]
            sources = [Source(file, None, recipe.encoding, "corpus.encoding") for file in files]
            self.reading = Reading.of(sources, recipe.format)
        self.read_as = self.reading.format if self.reading else "sample"

    def identity(self, memo: Path) -> dict[str, Any]:
        """What the store hashes: the content and the reading of it, but not where it lies."""
        settings = {
            key: getattr(self.recipe, key) for key in ("min_count", "lowercase", "format", "encoding")
        }
        files = sample.files(*sample.LABELS)
        if reading := self.reading:
            files = list(dict.fromkeys(source.path for source in reading.sources))
            if members := [source.member for source in reading.sources if source.member]:
                settings["members"] = members
            if reading.format not in ("text", "conllu"):
                settings["reading"] = {
                    "format": reading.format,
                    "field": reading.field,
                    "tokeniser": tokeniser.VERSION,
                }
        return {"version": build.VERSION, "sha256": [digest(file, memo) for file in files], **settings}

    def passages(self) -> Iterator[Passage]:
        if not self.reading:
            return join_sentences(sample.corpus_sentences())
        if self.recipe.path:
            self.reading.announce(self.name)
        return read_passages(self.reading)


def own_reading(recipe: CorpusRecipe, section: str = "corpus") -> Reading:
    assert recipe.path
    sources = find_sources(recipe.path, recipe.encoding, f"{section}.encoding")
    return Reading.of(sources, recipe.format, recipe.field, section)


def _wikipedia(data_dir: Path, parser: Parser | None) -> Path:
    path = data_dir / _PARSED_WIKIPEDIA
    if parser and not path.is_file():
        title = _require_parser(parser, path)
        text = public.WIKIPEDIA.get(data_dir, "Wikipedia contributors; CC BY-SA 3.0")
        progress.note(f"Parsing {text} with {title}. This is done once, and carries on if it is interrupted.")
        parser.parse(Reading([Source(text)], "wiki"), path)
    return path


def _require_parser(parser: Parser, path: Path) -> str:
    """Before any download, which would be in vain without it. Returns its name and version."""
    try:
        title = parser.check()
    except EmbedlabError as error:
        raise EmbedlabError(f"{path} is missing, and has to be parsed. {error}") from None
    if not title.startswith("en_"):
        raise EmbedlabError(f"The corpus of data=open is English, and pipeline={parser.pipeline} is not.")
    return title


class VectorInput:
    """A file, or else the pretrained set of that name."""

    def __init__(self, recipe: FileRecipe, data_dir: Path) -> None:
        self.recipe, path = recipe, expand(recipe.path)
        if recipe.path in pretrained.PRETRAINED and not path.is_file():
            self.source = Source(pretrained.locate(recipe.path, data_dir))
        else:
            self.source = find_one(path, recipe.encoding, "embedding.encoding")

    def identity(self, memo: Path) -> dict[str, Any]:
        source = self.source
        identity: dict[str, Any] = {
            "sha256": digest(source.path, memo),
            "encoding": source.encoding,
            "version": vector_reading.VERSION,
        }
        if source.member:
            identity["member"] = source.member
        if guesses := vector_reading.guesses(source):
            identity["guesses"] = guesses
        if self.recipe.allow_pickle and pickled.is_pickle(next(source.ascii_blocks()[0], b"")):
            identity["arrays"] = [digest(file, memo) for file in pickled.side_files(source.path)]
        return identity


@dataclass(frozen=True)
class TaskData:
    items: Any  # Splits, pairs or questions
    credit: str | None = None
    model_labelled: bool = False
    details: dict[str, str] = field(default_factory=dict)  # for the result

    def without_held_out(self, title: str) -> "TaskData":
        if not (rest := benchmark_parts.the_rest(self.items)):
            raise EmbedlabError(f"{title} has too few items to hold some out for a search.")
        split = (
            f"{len(rest):,} of its {len(self.items):,} items, without those that are held out for searches"
        )
        return replace(self, items=rest, details={"split": split})


def load_task_data(recipe: TaskRecipe, data_dir: Path) -> TaskData:
    task = recipe.part.name
    if recipe.dataset is not None:
        dataset = catalogue.find(recipe.dataset, task)
        return TaskData(dataset.load(data_dir), dataset.credit, dataset.model_labelled)
    if len(recipe.files) == 1:
        reader = read_questions if task == "analogy" else read_pairs
        return TaskData(reader(find_one(recipe.title, recipe.encoding, "task.encoding"), **recipe.layout))
    splits, how = own_splits(Wanted(task, **recipe.layout), recipe.files, recipe.encoding)
    if task == "pos" and len(tags := {tag for sentence in splits.train for tag in sentence.tags}) == 1:
        raise EmbedlabError(
            f"Every training word of {recipe.files[0]} has the tag {min(tags)!r}, so there is nothing to "
            "learn: if the tags are elsewhere, set task.tag_column."
        )
    return TaskData(splits, details={"split": how})


def require_licensed(
    corpus: CorpusRecipe | None,
    tasks: Iterable[TaskRecipe | None],
    data_dir: Path,
    parser: Parser | None = None,
) -> None:
    """What no download can supply: the licensed data, all named in one message, and the corpus's parser."""
    origins = [catalogue.find(task.dataset, task.part.name).origin for task in tasks if task and task.dataset]
    copies = [licensed.GIGAWORD] if corpus and (corpus.path, corpus.name) == (None, "gigaword") else []
    licensed.require(copies + [origin for origin in origins if isinstance(origin, licensed.Copy)], data_dir)
    parsed = data_dir / _PARSED_WIKIPEDIA
    if parser and corpus and (corpus.path, corpus.name) == (None, "enwiki-aa") and not parsed.is_file():
        _require_parser(parser, parsed)
