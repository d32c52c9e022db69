"""The YAML files."""

from functools import cache
from pathlib import Path
from typing import Any

from embedlab.datasets.pretrained import PRETRAINED
from embedlab.errors import EmbedlabError, suggest

_PACKAGE = Path(__file__).resolve().parents[1]
FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def options(group: str) -> list[str]:
    names = sorted(path.stem for path in (FOLDER / group).glob("*.yaml"))
    return names + lone_sources() if group == "embedding" else names


def unknown_option(group: str, name: str) -> EmbedlabError:
    if group == "embedding" and (Path(name).suffix or "/" in name):
        return EmbedlabError(f"For a vector file, write embedding=file embedding.path={name}.")
    if group == "model" and name in options("baseline"):
        return EmbedlabError(
            f"{name} is a baseline: write `embedlab export embedding={name}`, or `evaluate`."
        )
    return EmbedlabError(f"There is no {group}={name}: {suggest(name, options(group))}")


@cache
def option(group: str, name: str) -> dict[str, Any]:
    """One file, with its interpolations as written."""
    from omegaconf import OmegaConf

    if name not in options(group):
        raise unknown_option(group, name)
    content: Any = OmegaConf.to_container(OmegaConf.load(FOLDER / group / f"{name}.yaml"))
    return dict(content)


def shared_keys(group: str) -> list[str]:
    """Those that evaluate.yaml gives every choice of the group."""
    from omegaconf import OmegaConf

    content: Any = OmegaConf.load(FOLDER / "evaluate.yaml")
    return list(content.get(group, []))


def learners() -> dict[str, str]:
    """Whatever makes vectors of the corpus, and the group that has its file."""
    return {name: group for group in ("model", "baseline") for name in options(group)}


def lone_sources() -> list[str]:
    """The choices of `embedding` that have no file, and stand for one source of the same name."""
    return [*learners(), *PRETRAINED]


def sources(embedding: str) -> list[str]:
    return [embedding] if embedding in lone_sources() else list(option("embedding", embedding)["sources"])
