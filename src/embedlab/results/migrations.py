"""Filling in what the result files of an earlier release did not record."""

from collections.abc import Mapping
from typing import Any

from embedlab.tasks.families import ANALOGY, SIMILARITY, TAGGING


def upgraded(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """The record of a result, with the `family` that 0.1.0 left out.

    That release had three families. Two of them show by their section among the settings or the details.
    """
    if record.get("family") or not record["task"]:
        return record
    sections = {key.partition(".")[0] for key in (*record.get("settings", {}), *record["details"])}
    family = next((family for family in (TAGGING, ANALOGY) if family.section in sections), SIMILARITY)
    return {**record, "family": family.title}
