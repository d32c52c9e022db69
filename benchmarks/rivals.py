"""The tools that a user would otherwise pick, on the three data sets of the README's first table."""

import re
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.processes import execute
from benchmarks.quality import bc5cdr
from embedlab.datasets.splits import Splits
from embedlab.datasets.texts import Texts
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.formats.texts.labelled import Labelled
from embedlab.inference.tagging.spans import decode
from embedlab.system.files import read_json
from embedlab.tasks.base import Origin
from embedlab.tasks.text.classify import Classify

_TOKEN = re.compile(r"\w+|[^\w\s]")


def compare(setup: Setup) -> None:
    def teacher(task: str, **data: Any) -> float | None:
        return setup.bench(None, teacher=setup.teacher).evaluate("teacher", task, **data).score

    intents = Origin("classify", "clinc150", {}, data_dir=setup.data_dir)
    tools: dict[str, dict[str, Callable[[], float | None]]] = {
        "bc5cdr": {"spaCy": lambda: spacy_f1(setup, bc5cdr(setup)[0])},
        "clinc150": {
            "fastText": lambda: fasttext_accuracy(setup, Classify.load(intents).items),
            "the teacher": partial(teacher, "classify", dataset="clinc150"),
        },
        "scifact": {"the teacher": partial(teacher, "retrieval", path=str(setup.data_dir / "texts/scifact"))},
    }
    table.title("other tools", "test score", "seconds")
    for name in setup.chosen(tools):
        for tool, score in tools[name].items():
            began = time.perf_counter()
            table.row(f"{name}: {tool}", table.mean([score()]), f"{time.perf_counter() - began:.0f}")


def spacy_f1(setup: Setup, splits: Splits, *overrides: str) -> float:
    """Train spaCy's entity recogniser with the settings that it proposes, which stop by the dev score."""

    def spacy(*arguments: str) -> None:
        execute(setup, [sys.executable, "-m", "spacy", *arguments])

    for name, sentences in splits._asdict().items():
        _write_docs(setup.folder / f"{name}.spacy", sentences)
    data = ["--paths.train=train.spacy", "--paths.dev=dev.spacy"]
    given_tokens = ["--corpora.train.gold_preproc=true", "--corpora.dev.gold_preproc=true"]
    spacy("init", "config", "ner.cfg", "--pipeline=ner", "--force")
    spacy("train", "ner.cfg", "--output=ner", *data, *given_tokens, *overrides)
    spacy("evaluate", "ner/model-best", "test.spacy", "--gold-preproc", "--output=ner.json")
    return 100 * float(read_json(setup.folder / "ner.json")["ents_f"])


def _write_docs(path: Path, sentences: Sequence[TaggedSentence]) -> None:
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    vocabulary, docs = Vocab(), DocBin()
    for sentence in sentences:
        starts = [place == 0 for place in range(len(sentence.words))]
        doc = Doc(vocabulary, sentence.words, sent_starts=starts)
        doc.ents = [Span(doc, *span) for span in decode(sentence.tags)]
        docs.add(doc)
    docs.to_disk(path)


def fasttext_accuracy(setup: Setup, items: Texts[Labelled]) -> float:
    """Train fastText's classifier, with the settings that five minutes of its own search find best."""
    import fasttext

    def written(name: str, rows: Sequence[Labelled]) -> str:
        with (setup.folder / name).open("w", encoding="utf-8") as file:
            for row in rows:
                print(f"__label__{row.label}", *_TOKEN.findall(row.text.lower()), file=file)
        return file.name

    train, dev = written("train.txt", items.train), written("dev.txt", items.dev)
    model = fasttext.train_supervised(train, autotuneValidationFile=dev, thread=setup.threads, verbose=0)
    _, accuracy, _ = model.test(written("test.txt", items.test))
    return 100 * float(accuracy)
