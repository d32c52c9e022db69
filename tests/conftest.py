import gc
import importlib.util
import io
import json
import os
import shlex
import signal
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import hypothesis
import numpy as np
import pytest
import torch

from embedlab.cli import main, sweep
from embedlab.corpus import build
from embedlab.corpus.passages import read_passages
from embedlab.corpus.tokens import Corpus
from embedlab.datasets.texts import Document
from embedlab.datasets.user_tags import user_splits
from embedlab.formats.corpora import Reading
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.sentences import Wanted
from embedlab.native import jit
from embedlab.system import guard, progress

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

jit.start()  # now, and not within some test that counts memory
gc.set_threshold(20_000)  # as a command has it

# Tests run two at a time, and threads that spin while they wait would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# A shell starts a background job with Ctrl-C ignored, and the tests of interruptions would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

os.environ["EMBEDLAB_OFFLINE"] = "1"  # a test of downloads undoes this, for a server of its own
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["GENSIM_DATA_DIR"] = os.devnull

if not torch.cuda.is_available():  # Triton reads this once, and PyTorch may import it early
    os.environ["TRITON_INTERPRET"] = "1"

TOPICS = [[f"{topic}{number}" for number in range(10)] for topic in ("sea", "farm", "city", "sky")]


def pytest_collection_finish():
    gc.freeze()  # as a command does, so that no collection walks through all that has been imported


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("EMBEDLAB_DATA"):
        pytest.skip("EMBEDLAB_DATA is not set")
    return Path(os.environ["EMBEDLAB_DATA"])


@pytest.fixture(scope="session")
def pipeline():
    """The real en_core_web_sm: installed, or in the folder that EMBEDLAB_PIPELINE names."""
    if not (os.environ.get("EMBEDLAB_PIPELINE") or importlib.util.find_spec("en_core_web_sm")):
        pytest.skip("en_core_web_sm is not installed, and EMBEDLAB_PIPELINE is not set")
    return os.environ.get("EMBEDLAB_PIPELINE") or "en_core_web_sm"


@pytest.fixture(autouse=True)
def nothing_said_yet():
    progress.said.clear()


@pytest.fixture
def source(tmp_path):
    """Text or bytes, as a file."""

    def write(content, name="input.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return InputFile(tmp_path / name, **options)

    return write


def build_corpus(path, folder, min_count=1, lowercase=True, budget=1 << 26):
    folder.mkdir(exist_ok=True)
    passages = read_passages(Reading.of([InputFile(path)]))
    build.build(passages, folder, name=str(path), min_count=min_count, lowercase=lowercase, budget=budget)
    return Corpus.open(folder)


@pytest.fixture
def corpus_of(source, tmp_path):
    return lambda text, **options: build_corpus(source(text).path, tmp_path / "corpus", **options)


@pytest.fixture(scope="session")
def topics_file(tmp_path_factory):
    """CoNLL-U in which each sentence keeps to one topic, so that any model should group words by topic."""
    random = np.random.default_rng(0)
    lines = []
    for _ in range(2500):
        for index, word in enumerate(random.choice(TOPICS[random.integers(4)], 8)):
            lines.append(f"{index + 1}\t{word}\t_\tX\tX\t_\t{index}\t{'dep' if index else 'root'}\t_\t_")
        lines.append("")
    path = tmp_path_factory.mktemp("topics") / "topics.conllu"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def topics(topics_file):
    return build_corpus(topics_file, topics_file.parent / "corpus")


@pytest.fixture(scope="session")
def topic_tags(tmp_path_factory):
    """Train, dev and test files in which every sea word is a SEA span."""
    random = np.random.default_rng(1)
    folder = tmp_path_factory.mktemp("tags")
    for split, size in ("train", 200), ("dev", 40), ("test", 40):
        sentences = random.choice(np.ravel(TOPICS), (size, 6))
        rows = ("".join(f"{w} {'B-SEA' if w in TOPICS[0] else 'O'}\n" for w in words) for words in sentences)
        (folder / split).write_text("\n".join(rows))
    return tuple(str(folder / split) for split in ("train", "dev", "test"))


@pytest.fixture(scope="session")
def tickets(tmp_path_factory):
    """A CSV file of texts, each of whose words but one are of its class's topic."""
    random, path = np.random.default_rng(2), tmp_path_factory.mktemp("tickets") / "tickets.csv"
    rows = (
        f"{random.choice(np.ravel(TOPICS))} {' '.join(random.choice(words, 3))}.,{words[0][:-1]}\n"
        for words in TOPICS * 40
    )
    return put(path, "text,label\n" + "".join(rows))


@pytest.fixture(scope="session")
def static_model(tmp_path_factory):
    """A model2vec folder, whose pieces of one topic lie together. sentence-transformers loads it too."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    pieces = ["[UNK]", "##s", *(word for words in TOPICS for word in words)]
    tokeniser = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokeniser.pre_tokenizer, tokeniser.decoder = pre_tokenizers.Whitespace(), decoders.WordPiece()
    random = np.random.default_rng(3)
    table = np.vstack([np.zeros((2, 12)), random.normal(size=(4, 12)).repeat(10, axis=0)])
    table = (table + random.normal(0, 0.5, table.shape)) * random.uniform(0.3, 3, (len(table), 1))
    StaticModel(table.astype(np.float32), tokeniser).save_pretrained(
        folder := tmp_path_factory.mktemp("static")
    )
    return folder


@pytest.fixture
def topic_splits(topic_tags):
    return user_splits(Wanted("ner"), topic_tags)[0]


@contextmanager
def started(cwd, *arguments):
    """A command under way, in a process group of its own, with its standard error in the file `log`."""
    with (cwd / "log").open("w") as log:
        command = [sys.executable, "-m", "embedlab", *arguments]
        process = subprocess.Popen(command, cwd=cwd, stdout=log, stderr=log, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(condition, process=None):
    deadline = time.monotonic() + 200
    while not (found := condition()):
        assert not (process and process.poll() is not None) and time.monotonic() < deadline
        time.sleep(0.01)
    return found


def documents(texts):
    return [Document(f"d{number}", text) for number, text in enumerate(texts)]


def results(folder):
    return {path.parent: json.loads(path.read_text()) for path in sorted(folder.rglob("result.json"))}


@pytest.fixture
def small(topics_file):
    return [f"corpus.path={topics_file}", "dim=8", "threads=1", "effort=classic"]


@contextmanager
def in_folder(cwd):
    """For commands that run in this process, which is left as it was."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cwd)
        patch.delenv("EMBEDLAB_DATA", raising=False)
        patch.setattr(sys, "argv", ["embedlab"])
        patch.setenv("HYDRA_FULL_ERROR", "1")
        patch.setattr(sweep, "current", type(sweep.current)())
        handler = signal.getsignal(signal.SIGTERM)
        try:
            yield patch
        finally:
            signal.signal(signal.SIGTERM, handler)
            guard.in_use.clear()


@pytest.fixture
def elsewhere(tmp_path):
    with in_folder(tmp_path):
        yield tmp_path


def call(cwd, *arguments, status=0, **environment):
    """As `run`, but without the seconds that a new process takes to import its libraries."""
    out, err, code = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO(), 0
    with in_folder(cwd) as patch, redirect_stdout(out), redirect_stderr(err), warnings.catch_warnings():
        for name, value in environment.items():
            patch.setenv(name, value)
        try:
            main._run_or_explain(arguments[0], list(arguments[1:]))
        except SystemExit as stop:
            code = 1 if isinstance(stop.code, str) and err.write(stop.code + "\n") else stop.code
    done = subprocess.CompletedProcess(arguments, code, out.buffer.getvalue().decode(), err.getvalue())
    assert code == status, done.stdout + done.stderr
    return done


def recommended(output):
    """The arguments of the command that ends a sweep's output."""
    return shlex.split(output.splitlines()[-1].partition(": embedlab ")[2])


def embedlab(line):
    command, *arguments = shlex.split(line)
    main._run(command, arguments)


def put(name, text="the user's\n"):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def run(cwd, *arguments, status=0, **environment):
    """A command as a user runs it: a script of the checkout, or else `embedlab`."""
    program = [str(ROOT / arguments[0])] if arguments[0].endswith(".py") else ["-m", "embedlab", arguments[0]]
    env = {key: value for key, value in os.environ.items() if key != "EMBEDLAB_DATA"} | environment
    done = subprocess.run(
        [sys.executable, *program, *arguments[1:]], cwd=cwd, env=env, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done
