import subprocess
import sys

import pytest

from tests.conftest import ROOT, results, run


@pytest.mark.slow
def test_a_wheel_runs_outside_the_checkout_and_takes_a_new_combination_as_the_released_docs_say(tmp_path):
    site = tmp_path / "site"
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    ]
    subprocess.run([*pip, "--target", site, ROOT], check=True)
    # Marks the installed copy, so that neither the checkout's code nor its YAML can pass for it.
    (site / "embedlab/conf/embedding/installed.yaml").write_text("name: installed\nsources: [random]\n")
    (site / "embedlab/combine/largest.py").write_text((ROOT / "tests/stores/largest.py.txt").read_text())
    yaml = "name: largest\n_target_: embedlab.combine.largest.Largest\ndim: ${dim}\n"
    (site / "embedlab/conf/combination/largest.yaml").write_text(yaml)
    sweep = ["-m", "embedding=installed", "combination=concat,largest", "task=simlex", "logger=none"]
    run(tmp_path, "evaluate", *sweep, PYTHONPATH=str(site))
    (folder,) = tmp_path.glob("multirun/*/*")
    _, result = results(folder).values()
    assert result["provenance"]["corpus"]["size"] > 500_000 and result["provenance"]["dim"] == 50
    page = (folder / "report.html").read_text()
    assert "installed-largest</th>" in page and f"{result['score']:.1f}" in page


def test_reading_files_and_writing_a_report_import_no_torch():
    modules = "formats.vectors.read, embedlab.formats.tagged.read, embedlab.datasets.catalogue"
    code = f"import sys, embedlab.{modules}, embedlab.corpus.build, embedlab.report.write"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
