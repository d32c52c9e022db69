"""The dashboard's definition, and W&B's failures. Nothing here leaves the machine."""

import json
from unittest import mock

import pytest
from made_up import scored, standings, tagged

from embedlab import EmbedlabError
from embedlab.cli import dashboard, report
from embedlab.experiment.sweeps import Sweep
from embedlab.experiment.tracking import Job, WandbTracker
from embedlab.report import page

SETTINGS = {"mode": "offline", "project": "embedlab", "entity": None, "artifacts": False}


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
        tracker = WandbTracker(Job("job", "evaluate", "group", tmp_path, {}), **SETTINGS)
        tracker.point("glove", {"loss": 1})
        tracker.summary({"score": 40})
        tracker.close(failed=False)
        logger = {"name": "wandb", "_target_": "embedlab.experiment.tracking.WandbTracker", **SETTINGS}
        report.log(*report.publish(Sweep(runs), tmp_path), logger, {})
    assert (
        capsys.readouterr().err.count("W&B failed") == 1 and "40.0" in (tmp_path / "report.html").read_text()
    )
