"""How embedlab fits the machine: its cores, and the cache of compiled kernels."""

import os
import shutil
import subprocess
import sys

import pytest

from embedlab.system import cores, runtime
from embedlab.system.cores import usable_cores
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        (None, {}, 64),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/job/step", {"job/cpu.max": "50000 100000", "job/step/cpu.max": "800000 100000"}, 1),
        ("0::/job", {"other/cpu.max": "100000 100000"}, 64),
        (
            "2:cpu,cpuacct:/docker/1",
            {"cpu,cpuacct/cpu.cfs_quota_us": "4000", "cpu,cpuacct/cpu.cfs_period_us": "1000"},
            4,
        ),
        ("2:cpu:/\n0::/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_the_default_threads_keep_to_a_quota(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(64)), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups} if groups else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores


@pytest.mark.slow
def test_kernels_are_cached_outside_the_install_and_run_without_a_cache(tmp_path):
    install = shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    before = sorted(install.rglob("*"))

    def from_the_cache(home):
        code = (
            "import numpy as np; from embedlab.corpus.tally import RECORD, _homes as kernel;"
            "kernel(np.zeros(1, RECORD), 2, 0); print(sum(kernel.made().stats.cache_hits.values()))"
        )
        env = {"PYTHONPATH": str(install), "HOME": str(home)}
        return int(
            subprocess.run([sys.executable, "-Bc", code], env=env, check=True, capture_output=True).stdout
        )

    assert [from_the_cache(tmp_path), from_the_cache(tmp_path)] == [0, 1]
    assert sorted(install.rglob("*")) == before

    with (install / "embedlab/corpus/hashing.py").open("a") as inlined:
        inlined.write("# changed\n")
    assert from_the_cache(tmp_path) == 0

    for folder in install.glob("**/"):  # files in the way stop even root, which may write anywhere
        (folder / "__pycache__").touch()
    (tmp_path / "file").touch()
    assert from_the_cache(tmp_path / "file") == 0


def test_threads_far_beyond_the_cores_are_not_started(monkeypatch, capsys):
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)
    assert [cores.threads_for(wanted) for wanted in (1, 8, 512)] == [1, 8, 16]
    assert "threads=512 is far more than the 2 cores" in capsys.readouterr().err
    monkeypatch.setattr(cores, "usable_cores", lambda: 384)
    assert cores.threads_for(512) == 384


@pytest.mark.parametrize(("others", "expected"), [(0, 4), (0.3, 4), (1, 3), (2.8, 1), (4, 1)])
def test_dense_products_leave_out_the_cores_that_others_use(monkeypatch, others, expected):
    readings = iter([cores._Usage(0, 7, 4), cores._Usage(10, 7 + 10 * others, 4)])
    monkeypatch.setattr(cores, "_usage", lambda: next(readings))
    monkeypatch.setattr(runtime, "_load", cores.Load())
    assert runtime.Runtime(4, yielding=True).dense_threads() == expected
    assert runtime.Runtime(4).dense_threads() == 4


@pytest.mark.slow
def test_kernels_run_for_a_user_without_a_home_folder(tmp_path):
    code = """import pwd, numpy as np
pwd.getpwuid = lambda uid: {}[uid]
from embedlab.corpus.tally import RECORD, _homes
print(len(_homes(np.zeros(3, RECORD), 2, 0)))"""
    done = subprocess.run([sys.executable, "-c", code], env={}, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("3\n", "", [])
