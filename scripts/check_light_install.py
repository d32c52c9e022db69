"""Install embedlab-inference alone, from a wheel and from a git URL, and hold it to the full package.

    python scripts/check_light_install.py

It downloads packages, and so is no test. The git URL is that of this checkout's last commit.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from typing import Any

import numpy as np

from embedlab import Embedding, Tagger, Workbench
from embedlab.export.card import History
from embedlab.export.model_file import write_predictor

ROOT = Path(__file__).resolve().parents[1]
RELEASED = ROOT / "tests/stores/second-release-files"
MOST_MEGABYTES, MOST_SECONDS = 100, 1

TEXTS = ["Chloé doesn't paint the CAFÉ in Zürich. Anna Berg's harbourmaster does!", "w7 W49999 zzz", ""]
PROGRAM = """
import json, sys
from {package} import Classifier, Embedding, Index, Tagger

texts, found = json.load(sys.stdin), dict()
for path in sys.argv[1:]:
    found[path] = dict(vectors=Embedding.load(path).encode(texts).tolist())
    if "classifier" in path:
        found[path]["answers"] = Classifier.load(path).predict_proba(texts).tolist()
    if "index" in path:
        found[path]["answers"] = [Index.load(path).search(text) for text in texts]
    if "tagger" in path:
        found[path]["answers"] = [[tags.words, tags, tags.spans] for tags in Tagger.load(path).tag(texts)]
json.dump(found, sys.stdout)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        new = write_new_files(folder)
        # Those of a model2vec model need an extra.
        files = [*new, *(path for path in RELEASED.glob("*.safetensors") if "model2vec" not in path.name)]
        wanted = results(Path(sys.executable), "embedlab", files)

        pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT / "packaging/inference")
        sources = {
            "wheel": next(folder.glob("*.whl")),
            "git": f"git+{ROOT.as_uri()}#subdirectory=packaging/inference",
        }
        for kind, source in sources.items():
            venv.create(folder / kind)
            python = folder / kind / "bin/python"
            pip("--python", python, "install", "--compile", source)
            compare(results(python, "embedlab_inference", files), wanted)
            check_cost(kind, python, new)


def write_new_files(folder: Path) -> list[Path]:
    """An export of a usual size, a tagger, a classifier and an index, as today's code writes them."""
    export, tagger = folder / "export.safetensors", folder / "tagger.safetensors"
    vectors = np.random.default_rng(0).normal(size=(50_000, 200)).astype(np.float32)
    Embedding([f"w{row}" for row in range(len(vectors))], vectors).with_pooling("sif").save(export)
    write_predictor(Tagger.load(RELEASED / "tagger-ner-options.safetensors"), tagger, History())
    classifier, index = folder / "classifier.safetensors", folder / "index.safetensors"
    examples = folder / "examples.csv"
    rows = (
        f"{text[:start]} w{start},{label}\n" for label, text in enumerate(TEXTS[:2]) for start in range(5, 25)
    )
    examples.write_text("text,label\n" + "".join(rows), "utf-8")
    bench, small = Workbench(store=folder / "store", lexical=True), Embedding.load(tagger)
    bench.classifier(small, train=examples, save=classifier)
    bench.index(small, documents=examples, save=index)
    return [export, tagger, classifier, index]


def pip(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def results(python: Path, package: str, files: list[Path]) -> Any:
    """What PROGRAM finds in the files with that package. -I keeps the checkout out of the light one."""
    isolation = [] if package == "embedlab" else ["-I"]
    command = [str(python), *isolation, "-c", PROGRAM.format(package=package), *map(str, files)]
    return json.loads(subprocess.check_output(command, input=json.dumps(TEXTS), text=True))


def compare(found: Any, wanted: Any) -> None:
    for path, expected in wanted.items():
        np.testing.assert_allclose(found[path]["vectors"], expected["vectors"], atol=1e-5, err_msg=path)
        if found[path].get("answers") != expected.get("answers"):
            sys.exit(f"{path} gives other answers than in the full package.")


def check_cost(kind: str, python: Path, files: list[Path]) -> None:
    """Hold the size and the time to first results to their limits. CPU time stays true on a busy machine."""
    installed = (path for path in (python.parents[1] / "lib").rglob("*") if path.is_file())
    megabytes = sum(path.stat().st_size for path in installed) / 1e6
    began, before = time.perf_counter(), os.times()
    results(python, "embedlab_inference", files)
    seconds, after = time.perf_counter() - began, os.times()
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"From {kind}: {megabytes:.0f} MB, and results in {seconds:.2f} s ({cpu_seconds:.2f} s of CPU)")
    if megabytes >= MOST_MEGABYTES or min(seconds, cpu_seconds) >= MOST_SECONDS:
        sys.exit(f"The limits are {MOST_MEGABYTES} MB and {MOST_SECONDS} s.")


if __name__ == "__main__":
    main()
