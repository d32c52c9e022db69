"""Kill a parallel study at random moments, and check that it still ends with the table of an unbroken one.

    python scripts/soak.py FOLDER [--kills 20] [settings of the study]

Each kill is a SIGKILL to all of the study's processes. It comes after a random share of the time that the
unbroken study took, counted from the first sign of new work, so that every run gets somewhere.
"""

import argparse
import hashlib
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_SETTINGS = ["hydra/launcher=joblib", "threads=1", "checkpoint_seconds=1", "logger=none"]


def study(folder: Path, settings: list[str], seconds: float | None = None) -> str | None:
    """Run a study and return its tables, or None if it was killed `seconds` after it began to build."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "embedlab", "study", *_SETTINGS, *settings]
    began = time.time()
    with (folder / "table").open("w") as table, (folder / "log").open("a") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=table, stderr=log, start_new_session=True)
    try:
        while process.poll() is None and not _has_built_since(folder, began):
            time.sleep(0.05)
        if process.wait(seconds):
            sys.exit(f"The study failed: see {folder / 'log'}.")
    except subprocess.TimeoutExpired:
        return None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return (folder / "table").read_text().partition("The results are in")[0]


def _has_built_since(folder: Path, moment: float) -> bool:
    with suppress(FileNotFoundError):
        return any(path.stat().st_mtime > moment for path in folder.glob("outputs/store/*/*.partial"))
    return False


def vectors(folder: Path) -> dict[str, str]:
    """The hash of each embedding in the folder's store, by its key."""
    files = folder.glob("outputs/store/embedding/*/vectors.npy")
    return {file.parent.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="a new one, to work in; give paths in settings in full")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    args, settings = parser.parse_known_args()
    args.folder.mkdir(parents=True)
    unbroken, broken = args.folder / "unbroken", args.folder / "broken"

    began = time.monotonic()
    expected = study(unbroken, settings)
    gap = (time.monotonic() - began) / max(args.kills, 1)
    moments = random.Random(args.seed)
    kills = 0
    table = None
    while table is None:
        table = study(broken, settings, moments.uniform(0, 1.3 * gap) if kills < args.kills else None)
        if table is None:
            kills += 1
    resumed = (broken / "log").read_text().count(": carrying on from")
    checks = {
        f"{args.kills} kills came before the end": kills == args.kills,
        "the tables are the same": table == expected,
        f"all {len(vectors(unbroken))} embeddings have the same bytes": vectors(broken) == vectors(unbroken),
    }
    print(f"{table}{kills} kills; a model carried on from a checkpoint {resumed} times")
    for check, holds in checks.items():
        print(f"{'yes' if holds else 'NO '}  {check}")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
