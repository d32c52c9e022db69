"""The dashboard's definition, and W&B's failures. Nothing here leaves the machine."""

import json
import os
import socket
from unittest import mock

import pytest

from embedlab import EmbedlabError
from embedlab.cli import dashboard, report
from embedlab.component import ComponentSpec
from embedlab.experiment.tracking import TrackedJob, WandbTracker
from embedlab.report import page
from embedlab.results import job_files
from embedlab.results.sweeps import SweepResults
from tests.conftest import run
from tests.made_up import scored, standings, tagged
from tests.recipes import job_of

SETTINGS = {"mode": "offline", "project": "embedlab", "entity": None, "artifacts": False}


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in "WANDB_MODE", "WANDB_PROJECT", "WANDB_INIT_TIMEOUT":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("mode", "project", "given", "expected"),
    [
        ("", "", [], [("offline", "embedlab")]),
        ("online", "mine", [], [("online", "mine")]),
        ("dryrun", "2024", [], [("offline", "2024")]),
        ("online", "mine", ["logger.mode=offline", "logger.project=embedlab"], [("offline", "embedlab")]),
        ("disabled", "", [], []),
        ("online", "", ["logger.mode=disabled"], []),
        ("onlin", "", [], []),
    ],
)
def test_a_setting_wins_over_the_environment(tmp_path, monkeypatch, capsys, mode, project, given, expected):
    monkeypatch.setenv("WANDB_MODE", mode)
    monkeypatch.setenv("WANDB_PROJECT", project)
    logger = job_of(*given, "logger.artifacts=true", command="train").logger
    with mock.patch("wandb.init") as init:
        tracker = WandbTracker(TrackedJob("job", "train", "group", tmp_path, {}), **logger.settings)
        tracker.close(failed=False)
    assert [(call.kwargs["mode"], call.kwargs["project"]) for call in init.call_args_list] == expected
    assert tracker.takes_vectors == bool(expected) and os.environ.get("WANDB_MODE") != ""
    assert ("WANDB_MODE must be" in capsys.readouterr().err) == (mode == "onlin")


def test_the_dashboard_goes_to_the_project_of_the_runs(monkeypatch):
    with mock.patch.object(dashboard, "workspace") as workspace:
        dashboard.run(["logger.entity=team"])
        monkeypatch.setenv("WANDB_PROJECT", "mine")
        dashboard.run(["logger.entity=team"])
        dashboard.run(["logger.entity=team", "logger.project=given"])
    assert [call.args[1] for call in workspace.call_args_list] == ["embedlab", "mine", "given"]


@pytest.mark.slow
def test_with_no_route_a_sweep_tries_once_and_keeps_its_runs_offline(tmp_path):
    (tmp_path / "a.vec").write_text("tiger 1 0\ncat 1 1\nbook 0 1\npaper 1 3\n")
    sweep = "evaluate -m embedding=file embedding.path=a.vec task=ws353 seed=1,2 hydra.sweep.dir=out"
    with socket.socket() as port:  # bound, but refuses connections
        port.bind(("127.0.0.1", 0))
        own = {"BASE_URL": f"http://127.0.0.1:{port.getsockname()[1]}", "API_KEY": "a" * 40, "MODE": "online"}
        own |= {"INIT_TIMEOUT": "0.5"}
        environment = {f"WANDB_{name}": value for name, value in own.items()}
        done = run(tmp_path, *sweep.split(), HOME=str(tmp_path), no_proxy="127.0.0.1", **environment)
    assert done.stderr.count(f"find {tmp_path}/out -name 'offline-run-*' -exec wandb sync") == 1
    assert [len(list(tmp_path.glob(f"out/**/wandb/{kind}-*"))) for kind in ("run", "offline-run")] == [1, 3]


@pytest.mark.parametrize("failing", ["init", "finish"])
def test_an_outage_holds_for_every_stage_of_its_launch_and_no_other(tmp_path, capsys, failing):
    """The trackers share nothing but the sweep's folder, as a launcher's processes do."""
    tried = []

    def init(mode, group, settings, **options):
        started = mock.Mock(**{"settings.sync_dir": "run-1"})
        if mode == "online":
            tried.append((group, settings.init_timeout, settings.finish_timeout))
            if failing == "init":
                raise OSError("no route")
            started.finish.side_effect = TimeoutError
        return started

    with mock.patch("wandb.init", init):
        for launch in "day/first", "day/second":
            job_files.record_launch(tmp_path, launch, [])
            for folder in "1-single/0", "2-pca/0", "":
                job = TrackedJob("job", "evaluate", launch, tmp_path / folder, {})
                WandbTracker(job, **SETTINGS | {"mode": "online"}).close(failed=False)
    assert tried == [("day/first", 15, 60), ("day/second", 15, 60)]
    said = capsys.readouterr().err
    assert "kept offline" in said and ("`wandb sync run-1`" in said) == (failing == "finish")


def test_the_dashboard_shows_what_is_logged(tmp_path):
    dashboard.run([f"export={tmp_path}/workspace.json"])
    view = json.loads((tmp_path / "workspace.json").read_text())["section"]
    sections = {
        own["name"]: [panel["config"] for panel in own["panels"]]
        for own in view["panelBankConfig"]["sections"]
    }
    own = standings(*(scored(name, tagged(len(name), 9)) for name in ("cbow", "glove")))
    assert {key for panel in sections["Verdict"][1:] for key in panel["mediaKeys"]} == {
        "report",
        *page.figures(own),
    }
    assert "leaderboard" in json.dumps(sections["Verdict"][0])
    assert {"scores/pos", "scores/analogy"} < {
        key for panel in sections["Scores"] for key in panel["metrics"]
    }
    assert ("glove/epoch", ["glove/loss"]) in [
        (panel["xAxis"], panel["metrics"]) for panel in sections["Training"]
    ]
    assert [key["section"] for key in view["runSets"][0]["grouping"]] == ["run", "config"]


def test_a_workspace_that_is_refused_gives_one_sentence():
    with (
        mock.patch("wandb_workspaces.workspaces.Workspace.save", side_effect=ValueError("no\nkey")),
        pytest.raises(EmbedlabError, match=r"did not take the workspace \(no key\)"),
    ):
        dashboard.run(["logger.entity=team"])


@pytest.mark.parametrize("failing", ["init", "log", "finish"])
def test_a_failure_of_wandb_costs_neither_a_job_nor_the_report(tmp_path, capsys, failing):
    runs = [scored("glove", tagged(4, 6))]
    with mock.patch("wandb.init") as init:
        (init if failing == "init" else getattr(init.return_value, failing)).side_effect = OSError(
            "it is down"
        )
        tracker = WandbTracker(TrackedJob("job", "evaluate", "group", tmp_path, {}), **SETTINGS)
        tracker.point("glove", {"loss": 1})
        tracker.summary({"score": 40})
        tracker.close(failed=False)
        logger = ComponentSpec("wandb", "embedlab.experiment.tracking.WandbTracker", SETTINGS)
        report.log(*report.publish(SweepResults(runs), tmp_path, "outputs"), logger, {})
    assert (
        capsys.readouterr().err.count("W&B failed") == 1 and "40.0" in (tmp_path / "report.html").read_text()
    )
