"""The data sets that embedlab knows by name, and where each lies under `data_dir`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from embedlab.datasets import sample
from embedlab.datasets.splits import Reader, Splits, by_document, last_tenth_as_dev, read_all
from embedlab.errors import EmbedlabError, suggest
from embedlab.formats.benchmarks import read_pairs, read_questions
from embedlab.formats.mentions import read_conll2012_mentions, read_conllu_mentions
from embedlab.formats.source import Source
from embedlab.formats.tagged import read_columns, read_conllu_pos, read_trees

CORPORA = {"enwiki-aa": "corpora/enwiki-2015-AA.conllu.xz", "gigaword": "gigaword/**/*.conll*"}


@dataclass(frozen=True)
class Dataset:
    name: str
    tasks: tuple[str, ...]
    load: Callable[[Path], Any]  # from `data_dir` to Splits, pairs or questions
    credit: str
    model_labelled: bool = False


def locate(data_dir: Path, pattern: str) -> list[Path]:
    if found := sorted(path for path in data_dir.glob(pattern) if path.is_file()):
        return found
    raise EmbedlabError(
        f"{data_dir / pattern} is missing: put it there, or set data_dir to the folder that holds {pattern}."
    )


def find(name: str, task: str) -> Dataset:
    choices = {dataset.name: dataset for dataset in _DATASETS if task in dataset.tasks}
    if name not in choices:
        raise EmbedlabError(f"task={task} has no data set {name!r}: {suggest(name, choices)}")
    return choices[name]


def _sources(data_dir: Path, patterns: Iterable[str]) -> list[Source]:
    return [Source(path) for pattern in patterns for path in locate(data_dir, pattern)]


def _three(reader: Reader, pattern: str, *names: str) -> Callable[[Path], Splits]:
    splits = names or Splits._fields
    return lambda root: Splits(*(read_all(_sources(root, [pattern.format(n)]), reader) for n in splits))


def _conll2000(data_dir: Path) -> Splits:
    (path,) = locate(data_dir, "nltk/conll2000.zip")
    train, test = (Source(path, f"conll2000/{name}.txt") for name in ("train", "test"))
    return last_tenth_as_dev(read_all([train], _spans), read_all([test], _spans))


def _wikigold(data_dir: Path) -> Splits:
    return by_document(read_all(_sources(data_dir, ["wikigold/wikigold.conll.txt"]), _spans))


def _wsj(data_dir: Path) -> Splits:
    sections = (range(19), range(19, 22), range(22, 25))
    patterns = ((f"ptb/**/wsj_{section:02}??.mrg" for section in part) for part in sections)
    return Splits(*(read_all(_sources(data_dir, part), read_trees) for part in patterns))


def _sample(task: str) -> Dataset:
    credit = "Lee, Pincombe and Welsh (2005); model-labelled with spaCy's en_core_web_sm"
    return Dataset("sample", (task,), lambda _: Splits(**sample.tagged_sentences(task)), credit, True)


def _shipped(reader: Callable[[Source], Any], name: str) -> Callable[[Path], Any]:
    return lambda _: reader(Source(sample.gensim_file(name)))


def _benchmark(reader: Callable[[Source], Any], name: str) -> Callable[[Path], Any]:
    return lambda root: reader(_sources(root, [f"benchmarks/{name}"])[0])


def _similarity(name: str, load: Callable[[Path], Any], credit: str) -> Dataset:
    return Dataset(name, (name, "similarity"), load, credit)


_spans = partial(read_columns, spans=True)

_DATASETS = [
    *map(_sample, ("pos", "chunk", "ner", "mention")),
    Dataset("ewt", ("pos",), _three(read_conllu_pos, "ud-ewt/en_ewt-ud-{}.conllu"), "Silveira et al. (2014)"),
    Dataset("wsj", ("pos",), _wsj, "Marcus, Santorini and Marcinkiewicz (1993)"),
    Dataset("conll2000", ("chunk",), _conll2000, "Tjong Kim Sang and Buchholz (2000)"),
    Dataset("wikigold", ("ner",), _wikigold, "Balasuriya, Ringland, Nothman, Murphy and Curran (2009)"),
    Dataset(
        "wnut17",
        ("ner",),
        _three(_spans, "wnut17/{}", "wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
        "Derczynski, Nichols, van Erp and Limsopatham (2017)",
    ),
    Dataset(
        "conll2003",
        ("ner",),
        _three(_spans, "conll2003/eng.{}", "train", "testa", "testb"),
        "Tjong Kim Sang and De Meulder (2003)",
    ),
    Dataset(
        "ontogum",
        ("mention",),
        _three(read_conllu_mentions, "ontogum/ontogum-{}.conllu.gz"),
        "Zhu, Pradhan and Zeldes (2021)",
    ),
    Dataset(
        "ontonotes",
        ("mention",),
        _three(read_conll2012_mentions, "conll2012/{}/**/*gold_conll", "train", "development", "test"),
        "Pradhan et al. (2012)",
    ),
    Dataset(
        "google",
        ("analogy",),
        _shipped(read_questions, "questions-words.txt"),
        "Mikolov, Chen, Corrado and Dean (2013)",
    ),
    Dataset("msr", ("analogy",), _benchmark(read_questions, "msr.txt"), "Mikolov, Yih and Zweig (2013)"),
    _similarity("ws353", _shipped(read_pairs, "wordsim353.tsv"), "Finkelstein et al. (2002)"),
    _similarity("simlex", _shipped(read_pairs, "simlex999.txt"), "Hill, Reichart and Korhonen (2015)"),
    _similarity("rw", _benchmark(read_pairs, "EN-RW-STANFORD.txt"), "Luong, Socher and Manning (2013)"),
    _similarity("men", _benchmark(read_pairs, "EN-MEN-TR-3k.txt"), "Bruni, Tran and Baroni (2014)"),
    _similarity("simverb", _benchmark(read_pairs, "EN-SimVerb-3500.txt"), "Gerz et al. (2016)"),
    _similarity("mturk771", _benchmark(read_pairs, "EN-MTurk-771.txt"), "Halawi et al. (2012)"),
]
