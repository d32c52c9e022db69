import json
import subprocess
import sys

from conftest import ROOT, run


def test_a_wheel_runs_outside_the_checkout(tmp_path):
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
    run(tmp_path, "evaluate", "embedding=installed", "task=simlex", PYTHONPATH=str(site))
    (path,) = tmp_path.glob("outputs/*/*/result.json")
    result = json.loads(path.read_text())
    assert result["embedding"] == "installed" and result["provenance"]["corpus"]["size"] > 500_000
