"""`embedlab dashboard`: a W&B workspace for the keys that jobs and sweeps log."""

import os
from collections.abc import Sequence
from typing import Any

from embedlab.cli.arguments import check_keys
from embedlab.config.options import Options
from embedlab.errors import EmbedlabError
from embedlab.experiment.wandb_mode import project_of
from embedlab.formats.paths import check_writable
from embedlab.system.files import expand, writing

_EXAMPLES = {"logger.entity": "TEAM", "logger.project": "NAME", "export": "FILE.json"}


def run(arguments: Sequence[str]) -> None:
    given = check_keys("dashboard", arguments, **_EXAMPLES)
    entity = given.get("logger.entity") or os.environ.get("WANDB_ENTITY", "")
    if not (entity or "export" in given):
        raise EmbedlabError("Say whose project it is, as in logger.entity=my-team.")
    space = workspace(entity, project_of(given.get("logger.project")))
    if "export" in given:
        path = expand(given["export"])
        check_writable(path, [])
        definition = space._to_model().spec  # the library has no public way to give it
        with writing(path) as file:
            file.write(definition.model_dump_json(by_alias=True, exclude_none=True, indent=2).encode())
        print(f"The workspace's definition is in {path}")
        return
    try:
        space.save()
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise EmbedlabError(f"W&B did not take the workspace ({cause}): see `wandb login`.") from error
    print(f"The workspace is at {space.url}")


def workspace(entity: str, project: str) -> Any:
    """The W&B workspace. It groups runs by sweep and then by embedding, so that a bar is one sweep's mean."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    try:
        import wandb_workspaces.reports.v2 as panels
        import wandb_workspaces.workspaces as spaces
    except ImportError as error:
        raise EmbedlabError(
            "That needs wandb-workspaces: install embedlab with its extra `dashboard`."
        ) from error

    def curve(name: str, value: str = "loss") -> Any:
        return panels.LinePlot(title=f"{name}: {value}", x=f"{name}/epoch", y=[f"{name}/{value}"])

    figures = ("report", "intervals", "heat_map", "quality_by_time")
    sections = {
        "Verdict": [
            panels.WeavePanelSummaryTable(table_name="leaderboard"),
            *(panels.MediaBrowser(title=name, media_keys=[name], num_columns=1) for name in figures),
        ],
        "Scores": [
            panels.BarPlot(title=task, metrics=[f"scores/{task}"]) for task in Options().names("task")
        ],
        "Training": list(map(curve, [*Options().names("model"), "autoencoder"])),
        "Tagger": [curve("tagger"), curve("tagger", "dev_score")],
    }
    return spaces.Workspace(
        entity=entity,
        project=project,
        name="embedlab",
        sections=[spaces.Section(name=name, panels=shown, is_open=True) for name, shown in sections.items()],
        runset_settings=spaces.RunsetSettings(groupby=[spaces.Metric("Group"), spaces.Config("name")]),
    )
