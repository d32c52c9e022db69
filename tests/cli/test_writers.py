"""No writer loses a file that the launch reads, or one that embedlab did not make.

tests/stores/sweep is the folder of a sweep by embedlab 0.1.0. Never write it anew.
"""

import csv
import os
import shutil
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hydra.types import RunMode
from omegaconf import OmegaConf

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.config import plan
from embedlab.config.compose import Composer
from embedlab.config.options import Options
from embedlab.config.sweeps import job_configs
from embedlab.formats.paths import check_writable
from embedlab.report.write import write_report
from embedlab.results import job_files
from embedlab.results.grid import Grid
from embedlab.results.standings import Standings
from embedlab.results.sweeps import Failure, SweepResults
from embedlab.store.entries import Store, fingerprint
from embedlab.store.inventory import clear_unfinished
from embedlab.system import files, guard, partials
from tests.conftest import ROOT, embedlab, put

STORES = ROOT / "tests/stores"
EMBEDDING = Embedding(["a", "b"], np.eye(2))
KEY = "0123456789abcdef01234567"
QUICK = "corpus.path=text.txt min_count=1 dim=2 threads=1 logger=csv embedding=random"
TAGGING = f"{QUICK} task=ner task.train=tags.txt tagger.epochs=1"


@pytest.fixture(autouse=True)
def home(elsewhere):
    put("text.txt", "a b c d\n" * 50)
    put("tags.txt", "".join(f"a B-X\nb{number} O\n\n" for number in range(30)))


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(line, *words):
    before = everything()
    with pytest.raises(EmbedlabError) as caught:
        embedlab(line)
    assert all(word in str(caught.value) for word in words) and "\n" not in str(caught.value)
    assert everything() == before


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("evaluate embedding=file embedding.path=a.vec corpus.path=text.txt export=text.txt", "text.txt"),
        ("export task=ner task.train=tags.txt export=tags.txt", "tags.txt"),
        ("tag text.path=text.txt task.train=tags.txt export=tags.txt", "tags.txt"),
        ("parse corpus.path=text.txt export=gold.conllu", "gold.conllu"),
        ("export -m embedding=file embedding.path=a.vec,0.vec export=${hydra:job.num}.vec", "0.vec"),
        (
            "train -m hydra/launcher=joblib model=cbow,glove corpus.path=glove.txt export=${model.name}.txt",
            "glove.txt",
        ),
        ("train -m hydra/launcher=submitit_local corpus.path=a.txt,text.txt export=text.txt", "text.txt"),
        ("train --config-dir=mine +own=corpus export=text.txt", "text.txt"),
    ],
)
@pytest.mark.slow
def test_an_export_replaces_no_input_of_any_job(line, name):
    put("mine/own/corpus.yaml", "# @package _global_\ncorpus: {path: text.txt}\n")
    for path in "gold.conllu", "0.vec", "glove.txt":
        put(path)
    refused(line, name, "export=")


@pytest.fixture
def inputs():
    for name in "texts/a.txt", "far/b.txt", "far.txt", "data/conll2000/train.txt", "nlp/vocab.txt":
        put(name)
    put(f"store/corpus/{KEY}/words.txt")
    Path("texts/more").symlink_to("../far")
    Path("data/linked.txt").symlink_to("../far.txt")
    Path("soft.txt").symlink_to("text.txt")
    Path("door").symlink_to("texts")
    Path("hard.txt").hardlink_to("text.txt")
    Path("inner.txt").hardlink_to("texts/a.txt")
    Path("side.txt").hardlink_to(put("my[1].kv.vectors.npy"))
    with zipfile.ZipFile("zipped.txt", "w") as archive:
        archive.writestr("a/b.txt", "a b")
    shared = {"store": "store", "data_dir": "data", "pipeline": "nlp", "models": {"glove": {}}}
    return lambda corpus=None: plan.inputs(
        {**shared, "corpus": {"path": corpus}, "embedding": {"sources": ["glove", "my[1].kv"]}}
    )


@pytest.mark.parametrize(
    ("corpus", "export"),
    [
        *(("text.txt", name) for name in ("soft.txt", "hard.txt", "new/../text.txt", "door/../text.txt")),
        *(("texts", name) for name in ("inner.txt", "door/new.vec", "texts/new/a.vec", "far/new.vec")),
        ("soft.txt", "text.txt"),
        ("later.txt", "LATER.txt"),
        ("texts/*.txt", "door/new.txt"),
        ("tex*/*.txt", "texture/new.txt"),
        ("texts/**/*.txt", "texts/x/y/new.txt"),
        ("zipped.txt/a/*.txt", "zipped.txt"),
        *((None, name) for name in ("side.txt", "data/conll2000/train.txt", "far.txt", "nlp/vocab.txt")),
        (None, f"store/corpus/{KEY}/words.txt"),
        (None, f"store/corpus/{KEY}/new.vec"),
    ],
)
def test_an_input_is_known_by_any_of_its_names(inputs, corpus, export):
    with pytest.raises(EmbedlabError, match="over or into the input"):
        check_writable(Path(export), inputs(corpus))


@pytest.mark.parametrize(
    "name", ["tags.txt", "texts/a.vec", "texts/x/a.txt", "glove/a.vec", "store/a.vec", "data/a.vec"]
)
def test_any_other_path_can_be_exported_to_again_and_again(inputs, name):
    guard.in_use.update(dict.fromkeys(inputs("texts/*.txt")))
    for _ in range(2):
        EMBEDDING.save(name)
    assert Path(name).read_text() == "2 2\na 1 0\nb 0 1\n"


def test_an_export_replaces_no_pipe_or_device():
    os.mkfifo("pipe.vec")
    with pytest.raises(EmbedlabError, match="not a regular file"):
        EMBEDDING.save("pipe.vec")


def test_save_replaces_nothing_that_a_workbench_reads():
    EMBEDDING.save("ours.vec")
    Path("a.vec").write_bytes(Path("ours.vec").read_bytes())
    Workbench().load("ours.vec").save("ours.vec")  # as when a notebook's cells run again
    loaded, before = Workbench("text.txt").load("a.vec"), everything()
    for name in "a.vec", "text.txt":
        with pytest.raises(EmbedlabError, match=f"the input {name}"):
            loaded.save(name)
    assert everything() == before


def test_the_dashboards_export_replaces_only_the_very_path():
    Path("linked.json").hardlink_to(put("mine.json"))
    embedlab("dashboard export=linked.json")
    assert Path("mine.json").read_text() == "the user's\n" != Path("linked.json").read_text()


def test_a_sweep_keeps_a_users_file_of_each_name_that_it_writes(configs, loader):
    names = (
        "multirun.yaml sweep.json .lock report.html tables.md tables.tex tables.csv comparisons.csv "
        "0/result.json 0/result.evidence.json.gz 0/floor.json 0/source2.json 0/failure.json "
        "0/predictions.conll 0/metrics.csv 0/traceback.txt 0/.hydra/config.yaml 0/.hydra/hydra.yaml "
        "0/.hydra/overrides.yaml 1/wandb/vectors.safetensors"
    )
    search, own = put("out/auto-0a1b2c.bin"), plan.Plan("evaluate")
    grid = "task=ner embedding=simple combination=auto logger=csv,wandb ++logger.artifacts=true"
    own.add_sweep(configs(f"{grid} hydra.sweep.dir=out"), loader)
    for path in search, *(Path("out", name) for name in names.split()):
        with pytest.raises(EmbedlabError, match=f"{put(path)} was not made by embedlab.* hydra.sweep.dir="):
            own.check()
        path.unlink()
    own.check()


@pytest.fixture
def loader():
    with (composer := Composer("evaluate", Options())).active():
        yield composer.loader


@pytest.fixture
def configs(loader):
    return lambda line, mode=RunMode.MULTIRUN: loader.load_configuration("evaluate", line.split(), mode)


def test_the_quick_configs_of_a_sweep_are_those_that_hydra_composes(configs, loader):
    quick = [
        (OmegaConf.to_container(job), job.hydra.job.override_dirname, job.hydra.runtime.choices.task)
        for job in job_configs(configs("task=pos,ner ++task.train=a,b embedding=file,best"), loader)
    ]
    for job, name, task in quick[3], quick[6]:
        plain = configs(name.replace(",", " "), RunMode.RUN)
        assert {**job, "hydra": None} == {**OmegaConf.to_container(plain), "hydra": None}
        assert (name, task) == (plain.hydra.job.override_dirname, plain.task.name)
    assert len({name for _, name, _ in quick}) == 8


def test_a_sweep_composes_each_choice_and_not_each_job(configs, loader, monkeypatch):
    config, calls = configs("task=pos,ner seed=range(50)"), []
    load = loader.load_sweep_config
    monkeypatch.setattr(loader, "load_sweep_config", lambda *both: calls.append(both) or load(*both))
    assert [job.seed for job in job_configs(config, loader)] == [*range(50)] * 2 and len(calls) <= 2


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("evaluate hydra.run.dir=out", "out/result.json"),
        ("study task=ws353 hydra.sweep.dir=out", "out/4-autoencoder/1/result.json"),
    ],
)
@pytest.mark.slow
def test_a_launch_is_refused_before_anything_is_written(line, name):
    refused(line, str(put(name)), line.split()[-1].removesuffix("out"))


@pytest.mark.parametrize("task", ["evaluate task=ner task.train", "train corpus.path"])
def test_a_job_neither_replaces_nor_clears_its_own_input(task):
    job_files.write(Path("out/predictions.conll"), "a B-X B-X\n")
    refused(f"{task}=out/predictions.conll hydra.run.dir=out", "predictions.conll", "hydra.run.dir=")


def test_a_job_clears_only_our_files():
    mine = [put(f"out/{name}") for name in ("result.json", "failure.json", "predictions.conll")]
    job_files.write(Path("out/floor.json"), "ours")
    embedlab(f"export {QUICK} export=a.vec hydra.run.dir=out")
    assert {path.read_text() for path in mine} == {"the user's\n"} and not Path("out/floor.json").exists()


@pytest.mark.slow
def test_a_sweeps_folder_serves_again_and_again_until_a_file_is_edited():
    embedlab(line := f"evaluate -m {TAGGING} hydra.sweep.dir=out")
    left = [put(Path(folder, partials._name("0" * 8))) for folder in ("out", "out/0")]
    left.append(put(f"outputs/store/score/{KEY}.partial/curves.json"))
    embedlab(line)
    assert not any(path.exists() for path in left)
    for name in "multirun.yaml", "report.html", "tables.md", "0/result.json", "0/.hydra/config.yaml":
        path = Path("out", name)
        assert guard.is_ours(path)
        path.write_bytes(path.read_bytes().swapcase())
        assert not guard.is_ours(path)
    refused(line, "has been edited")


@pytest.fixture
def released():
    return Path(shutil.copytree(STORES / "sweep", "out", copy_function=shutil.copyfile))


def test_a_sweep_of_the_first_release_still_opens_and_is_left_as_it_is(released):
    before = everything()
    embedlab("report runs=out to=paper")
    with Path("paper/tables.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert (row["name"], row["task"], row["dataset"]) == ("random", "ner", "tags.txt")
    assert before.items() <= everything().items()


@pytest.mark.parametrize("name", ["report.html", *job_files.TABLES])
def test_a_report_keeps_a_users_file(released, name):
    refused("report runs=out to=paper", str(put(f"paper/{name}")), "to=")


def test_a_report_without_tables_deletes_only_ours(released):
    embedlab("report runs=out to=paper")
    put("paper/tables.md")
    write_report(SweepResults([], [Failure("It failed.", [])]), Standings(Grid.of([])), Path("paper"))
    assert Path("paper/tables.md").read_text() == "the user's\n" and not Path("paper/tables.tex").exists()


def test_a_file_that_appears_during_the_job_is_kept_too():
    with pytest.raises(EmbedlabError, match="not made by embedlab"):
        job_files.write(put("result.json"), "ours")
    assert Path("result.json").read_text() == "the user's\n"


@pytest.fixture
def store():
    return Store(Path(shutil.copytree(STORES / "sizes-only", "store")))


def test_remove_deletes_nothing_from_a_folder_that_is_no_store():
    put(f"mine/corpus/{KEY}/words.json")
    put(f"mine/corpus/{KEY}.checkpoint")
    refused("store store=mine remove=corpus", "mine is no store")


def test_remove_passes_over_what_only_has_the_name_of_an_entry(store):
    names = f"{KEY}/words.json", f"{KEY}.partial/a.txt", f"{KEY}.checkpoint", f"{'f' * 24}/manifest.json"
    mine = [put(f"store/score/{name}", '{"mine": 1}') for name in names]
    embedlab("store store=store remove=score,damaged,unfinished")
    assert sorted(
        path for path in Path("store/score").rglob("*") if path.is_file() and path.stat().st_size
    ) == (sorted(mine))


def test_remove_stops_at_a_users_file_in_an_entry(store):
    path = put(next(Path("store/score").iterdir()) / "notes.txt")
    refused("store store=store remove=corpus,score", str(path), "remove=")


@pytest.mark.parametrize("pattern", ["score", "score/*"])
def test_remove_follows_no_link_out_of_the_store(store, pattern):
    link = next(store.root.glob(pattern))
    link.symlink_to(link.rename("elsewhere").absolute())
    refused("store store=store remove=score", "outside the store")


def build(folder):
    (folder / "vectors.npy").write_text("whole")
    return {}


def test_building_a_damaged_entry_again_keeps_a_users_file(store):
    folder = store.get("score", {}, build).folder
    put(folder / "vectors.npy", "cut")
    mine = put(folder / "notes/a.txt")
    assert store.get("score", {}, build).built and not store.get("score", {}, build).built
    assert (mine.read_text(), (folder / "vectors.npy").read_text()) == ("the user's\n", "whole")


@pytest.mark.parametrize("name", ["", "/manifest.json", ".partial/notes.txt"])
def test_building_replaces_nothing_that_is_in_an_entrys_place(store, name):
    mine = put(f"store/score/{fingerprint({})}{name}", '{"mine": 1}')
    with pytest.raises(EmbedlabError, match="store="):
        store.get("score", {}, build)
    assert mine.read_text() == '{"mine": 1}'


@pytest.fixture
def synced(monkeypatch):
    """The name that each file or folder had when it was synced."""
    names = []
    monkeypatch.setattr(
        os,
        "fsync",
        lambda file: names.extend(
            path for path in (Path(), *Path().rglob("*")) if os.path.samestat(path.stat(), os.fstat(file))
        ),
    )
    return names


def test_exports_and_entries_are_synced_around_the_rename_and_job_files_are_not(synced):
    job_files.write(Path("result.json"), "ours")
    assert not synced
    EMBEDDING.save("a.vec")
    assert partials.is_partial(synced[0]) and synced[1:] == [Path()]
    partial = Store(Path()).get("score", {}, build).folder.with_suffix(".partial")
    assert synced[2:] == [partial / "vectors.npy", partial / "manifest.json", partial, Path("score"), Path()]


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o664])
def test_an_export_keeps_the_permissions_of_the_file_that_it_replaces(mode):
    put("a.vec").chmod(mode)
    EMBEDDING.save("a.vec")
    assert stat.S_IMODE(Path("a.vec").stat().st_mode) == mode


WRITER = """
from pathlib import Path
from embedlab.store.entries import Store
from embedlab.system.files import writing

def build(folder):
    (folder / "anything").touch()
    with writing(Path("a.vec")):
        input("ready\\n")

Store(Path("store")).get("embedding", {}, build)
"""


def test_partial_files_are_cleared_once_their_process_is_dead():
    def after_a_run():
        EMBEDDING.save("b.vec")
        clear_unfinished(Store(Path("store")))
        return set(Path().rglob("*partial*"))

    names = ".partial-deadbeef", ".partial-deadbeef-01234567", "a.vec.partial", "store/score/my.partial"
    mine = {*map(put, names), put(f"store/score/{KEY}.partial/notes.txt").parent}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER], **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        assert len(after_a_run() - mine) == 3
        process.kill()
    assert after_a_run() == mine


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else():
    before = everything()
    with pytest.raises(KeyboardInterrupt), files.writing(Path("text.txt")) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert everything() == before
