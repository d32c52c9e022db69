"""An export is the old model, the new one, or does not load. A loaded one does not change with its file."""

import errno
import os
import shutil
import signal
import threading
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from embedlab import Embedding
from embedlab.export.spacy import SpacyWriter
from tests.conftest import put

WORDS = ["sea", "farm", "city"]
OLD, NEW = Embedding(WORDS, np.eye(3)), Embedding(WORDS[::-1], 2 * np.eye(3))
STEPS = (
    "open",
    "replace",
    "unlink",
    "touch",
    "write_bytes",
)  # of Path: all by which an export changes the disk


def in_model2vec(folder):
    from model2vec import StaticModel

    return StaticModel.from_pretrained(folder).encode(WORDS)


def in_sentence_transformers(folder):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), local_files_only=True).encode(WORDS)


def in_spacy(folder):
    import spacy

    return [token.vector for token in spacy.load(folder)(" ".join(WORDS))]


LOADERS = {
    "model2vec": [
        in_model2vec,
        in_sentence_transformers,
        lambda folder: Embedding.load(folder).encode(WORDS),
    ],
    "spacy": [in_spacy],
}


@pytest.fixture(params=LOADERS)
def save(request, monkeypatch, tmp_path):
    """Of the folder `m`, which has the old model and a file of the user's."""
    if request.param == "spacy":  # whose files take long to make, and are made anew for each export
        make, made = SpacyWriter.contents, {}

        def contents(writer, embedding, description):
            if embedding.words[0] not in made:
                made[embedding.words[0]] = make(writer, embedding, description)
            return made[embedding.words[0]]

        monkeypatch.setattr(SpacyWriter, "_blank_pipeline", lambda _: import_module("spacy").blank("xx"))
        monkeypatch.setattr(SpacyWriter, "contents", contents)
    put(tmp_path / "m/notes.txt")
    for embedding in NEW, OLD:
        embedding.save(tmp_path / "m", format=request.param)
    return partial(Embedding.save, path=tmp_path / "m", format=request.param)


def state(folder, format):
    """What each library makes of it."""
    assert (folder / "notes.txt").read_text() == "the user's\n"
    found = set()
    for load in LOADERS[format]:
        try:
            vectors = load(folder)
        except Exception:
            found.add("error")
        else:
            models = {"old": OLD, "new": NEW}.items()
            found.add(
                next((name for name, own in models if np.array_equal(vectors, own.encode(WORDS))), "mixed")
            )
    return found


def visible(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return frozenset((path.relative_to(folder), path.read_bytes()) for path in files)


def before_each_step(patch, folder, action):
    busy = []

    def wrapped(step):
        def run(path, *arguments, **options):
            if not busy and path.is_relative_to(folder):
                busy.append(True)
                try:
                    action()
                finally:
                    busy.clear()
            return step(path, *arguments, **options)

        return run

    for name in STEPS:
        patch.setattr(Path, name, wrapped(getattr(Path, name)))


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_the_old_the_new_or_an_error(save, tmp_path, monkeypatch):
    """A kill runs no more code, so what it leaves is the folder as it is at that moment."""
    folder, format, left = tmp_path / "m", save.keywords["format"], {}

    def copy():
        if (files := visible(folder)) not in left:
            left[files] = shutil.copytree(folder, tmp_path / f"killed{len(left)}")

    with monkeypatch.context() as patch:
        before_each_step(patch, folder, copy)
        save(NEW)
    states = [state(killed, format) for killed in left.values()]
    assert states == [{"old"}, *[{"error"}] * (len(states) - 2), {"new"}] and len(states) >= 8
    save(NEW, path=(killed := list(left.values())[len(left) // 2]))
    assert visible(killed) == visible(folder) and not list(killed.rglob(".partial-*[!k]"))


@pytest.mark.slow
def test_ctrl_c_at_any_step_leaves_a_whole_model(save, tmp_path, monkeypatch):
    folder, old = tmp_path / "m", visible(tmp_path / "m")
    found = set()
    for last in count(0, 3):
        steps = count()
        with monkeypatch.context() as patch:
            before_each_step(
                patch,
                folder,
                lambda steps=steps, last=last: next(steps) == last and signal.raise_signal(signal.SIGINT),
            )
            try:
                save(NEW)
                break
            except KeyboardInterrupt:
                pass
        found.add(left := visible(folder))
        if left != old:
            save(OLD)
    assert found == {old, visible(folder)} and state(folder, save.keywords["format"]) == {"new"}


@pytest.mark.parametrize("room", range(4))
def test_a_full_disk_leaves_the_old_model(save, tmp_path, monkeypatch, room):
    old, written, write = visible(tmp_path / "m"), count(), Path.write_bytes

    def until_full(path, content):
        if next(written) >= room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_full)
    with pytest.raises(OSError, match="No space"):
        save(NEW)
    assert visible(tmp_path / "m") == old and not list(tmp_path.rglob(".partial-*"))


@pytest.mark.slow
def test_of_two_exports_at_once_one_is_left_whole(save, tmp_path, monkeypatch):
    """The second starts when the first has put one file in place, and is given time to overtake it."""
    replace, second = Path.replace, threading.Thread(target=save, args=[OLD])

    def racing(path, target):
        done = replace(path, target)
        if not second.ident:
            second.start()
            second.join(1)
        return done

    monkeypatch.setattr(Path, "replace", racing)
    save(NEW)
    second.join()
    assert state(tmp_path / "m", save.keywords["format"]) == {"old"}


def test_a_loaded_export_outlives_a_copy_over_its_file_unless_it_is_mapped(tmp_path):
    OLD.save(path := tmp_path / "a.safetensors")
    Embedding(WORDS, 2 * np.eye(3)).save(tmp_path / "b.safetensors")
    loaded, mapped = Embedding.load(path), Embedding.load(path, mmap=True)
    shutil.copyfile(tmp_path / "b.safetensors", path)
    assert (loaded["sea"][0], mapped["sea"][0]) == (1, 2)
    path.write_bytes(b"")
    np.testing.assert_array_equal(loaded.encode(WORDS), np.eye(3))
