"""The data sets that embedlab knows by name: how each is read, who made it, and where it comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from embedlab.datasets import licensed, public, sample, texts
from embedlab.datasets.downloads import Download
from embedlab.datasets.splits import Counted, Splits, by_document, last_tenth_as_dev, once_each, read_all
from embedlab.datasets.texts import Files
from embedlab.errors import EmbedlabError, suggest
from embedlab.formats.benchmarks import read_pairs, read_questions
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.sentences import Wanted
from embedlab.system.digests import digest

_UNSTATED = "no licence stated"
_BY_4 = "CC BY 4.0"

CORPUS_CREDITS = {
    "sample": "Wikipedia contributors, and Lee, Pincombe and Welsh (2005); its parse is model-labelled",
    "enwiki-aa": "Wikipedia contributors, CC BY-SA 3.0; its parse is model-labelled",
    "gigaword": "Annotated English Gigaword, from the LDC",
}


@dataclass(frozen=True)
class Dataset:
    """A data set that is known by name, with where its files come from and how they are read."""

    name: str
    tasks: tuple[str, ...]
    read: Callable[[Files], Any]  # to Splits, Texts, pairs or questions
    origin: Sequence[Download] | licensed.Copy
    credit: str
    licence: str
    model_labelled: bool = False

    def load(self, data_dir: Path) -> Any:
        """What `read` makes of the files, which are downloaded if `data_dir` lacks them."""
        if isinstance(self.origin, licensed.Copy):
            files = self.origin.files(data_dir)
        else:
            files = [[file.get(data_dir, f"{self.credit}; {self.licence}")] for file in self.origin]
        state = tuple(tuple((path, digest(path)) for path in part) for part in files)
        return _read_once(self.read, state) if files else self.read([])


@lru_cache(8)
def _read_once(read: Callable[[Files], Any], state: tuple[tuple[tuple[Path, str], ...], ...]) -> Any:
    """The result of `read` for the files with these digests. Every job of a sweep asks for the same."""
    return read([[path for path, _ in part] for part in state])


def find(name: str, task: str, kinds: Sequence[str] = ()) -> Dataset:
    """The data set of that name among those of the task.

    A task that no data set lists may use those of its `kinds`, or if they have none, any.
    """
    listed = [dataset for dataset in DATASETS if task in dataset.tasks]
    fitting = (dataset for kind in kinds for dataset in DATASETS if kind in dataset.tasks)
    choices = {dataset.name: dataset for dataset in reversed(listed or list(fitting) or DATASETS)}
    if name not in choices:
        raise EmbedlabError(f"task={task} has no data set {name!r}: {suggest(name, choices)}")
    return choices[name]


def _given_splits(task: str) -> Callable[[Files], Splits]:
    """A reader of tagged files that come as train, dev and test."""

    def read(files: Files) -> Splits:
        groups = [once_each(list(map(InputFile, paths))) for paths in files]
        found = read_all(groups, Wanted(task))
        return Counted.of((part.sentences for part in found), found)

    return read


def _conll2000(files: Files) -> Splits:
    members = [[InputFile(files[0][0], f"conll2000/{name}.txt")] for name in ("train", "test")]
    return last_tenth_as_dev(*(part.sentences for part in read_all(members, Wanted("chunk"))))


def _wikigold(files: Files) -> Splits:
    return by_document(read_all([[InputFile(files[0][0])]], Wanted("ner"))[0].sentences)


def _sample(task: str) -> Dataset:
    credit = "Lee, Pincombe and Welsh (2005); model-labelled with spaCy's en_core_web_sm"
    return Dataset(
        "sample", (task,), lambda _: Splits(**sample.tagged_sentences(task)), (), credit, _UNSTATED, True
    )


def _words(name: str, tasks: str, file: Download | str, credit: str, licence: str = _UNSTATED) -> Dataset:
    """A word benchmark. A `file` that is only a name comes in gensim's wheel."""
    reader = read_questions if tasks == "analogy" else read_pairs

    def read(files: Files) -> object:
        return reader(InputFile(sample.gensim_file(file) if isinstance(file, str) else files[0][0]))

    downloads = [] if isinstance(file, str) else [file]
    return Dataset(name, tuple(tasks.split()), read, downloads, credit, licence)


DATASETS = [
    *map(_sample, ("pos", "chunk", "ner", "mention")),
    Dataset(
        "ewt",
        ("pos",),
        _given_splits("pos"),
        public.EWT,
        "Silveira et al. (2014)",
        "annotations CC BY-SA 4.0",
    ),
    Dataset(
        "wsj",
        ("pos",),
        _given_splits("pos"),
        licensed.WSJ,
        "Marcus, Santorini and Marcinkiewicz (1993)",
        "LDC",
    ),
    Dataset(
        "conll2000",
        ("chunk",),
        _conll2000,
        public.CONLL2000,
        "Tjong Kim Sang and Buchholz (2000)",
        f"{_UNSTATED}: Wall Street Journal text, for research",
    ),
    Dataset(
        "wikigold",
        ("ner",),
        _wikigold,
        public.WIKIGOLD,
        "Balasuriya, Ringland, Nothman, Murphy and Curran (2009)",
        _BY_4,
    ),
    Dataset(
        "wnut17",
        ("ner",),
        _given_splits("ner"),
        public.WNUT17,
        "Derczynski, Nichols, van Erp and Limsopatham (2017)",
        _BY_4,
    ),
    Dataset(
        "conll2003",
        ("ner",),
        _given_splits("ner"),
        licensed.CONLL2003,
        "Tjong Kim Sang and De Meulder (2003)",
        "Reuters",
    ),
    Dataset(
        "ontogum",
        ("mention",),
        _given_splits("mention"),
        public.ONTOGUM,
        "Zhu, Pradhan and Zeldes (2021)",
        "annotations CC BY 4.0, and texts under CC licences, some non-commercial",
    ),
    Dataset(
        "ontonotes",
        ("mention",),
        _given_splits("mention"),
        licensed.ONTONOTES,
        "Pradhan et al. (2012)",
        "LDC",
    ),
    _words(
        "google", "analogy", "questions-words.txt", "Mikolov, Chen, Corrado and Dean (2013)", "Apache-2.0"
    ),
    _words("msr", "analogy", public.MSR, "Mikolov, Yih and Zweig (2013)"),
    _words("ws353", "ws353 similarity", "wordsim353.tsv", "Finkelstein et al. (2002)"),
    _words("ws353-sim", "similarity", public.WS353_SIM, "Agirre et al. (2009)"),
    _words("ws353-rel", "similarity", public.WS353_REL, "Agirre et al. (2009)"),
    _words("simlex", "simlex similarity", "simlex999.txt", "Hill, Reichart and Korhonen (2015)"),
    _words("rw", "rw similarity", public.RW, "Luong, Socher and Manning (2013)"),
    _words("men", "men similarity", public.MEN, "Bruni, Tran and Baroni (2014)"),
    _words("simverb", "similarity", public.SIMVERB, "Gerz et al. (2016)"),
    _words("mturk771", "similarity", public.MTURK771, "Halawi et al. (2012)"),
    Dataset("banking77", ("classify",), texts.banking77, public.BANKING77, "Casanueva et al. (2020)", _BY_4),
    Dataset("clinc150", ("classify",), texts.clinc150, public.CLINC150, "Larson et al. (2019)", "CC BY 3.0"),
    Dataset("trec", ("classify",), texts.trec, public.TREC, "Li and Roth (2002)", _UNSTATED),
    Dataset("sst2", ("classify",), texts.sst2, public.SST2, "Socher et al. (2013)", _UNSTATED),
    Dataset("stsb", ("sts",), texts.stsb, public.STSB, "Cer et al. (2017)", "scores CC BY-SA 4.0"),
    Dataset(
        "cranfield",
        ("retrieval",),
        texts.cranfield,
        public.CRANFIELD,
        "Cleverdon's Cranfield tests",
        _UNSTATED,
    ),
    Dataset(
        "xquad",
        ("retrieval",),
        texts.xquad,
        public.XQUAD,
        "Artetxe, Ruder and Yogatama (2020)",
        "CC BY-SA 4.0",
    ),
]
