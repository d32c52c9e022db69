"""Puts the checkout's src/embedlab/inference into the build, as the package embedlab_inference."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SourcesFromCheckout(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folder = Path(self.root)
        if (folder / "embedlab_inference").is_dir():  # an unpacked sdist, which has its own copy
            return
        checkout = folder.parents[1]
        build_data["force_include"][str(checkout / "src/embedlab/inference")] = "embedlab_inference"
        build_data["force_include"][str(checkout / "LICENSE")] = "embedlab_inference/LICENSE"
