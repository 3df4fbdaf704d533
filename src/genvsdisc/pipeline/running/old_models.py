"""Finds the stored models that a run would use under the first release's defaults."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from genvsdisc import config
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.targets import Targets
from genvsdisc.store.keys import walk


def count_old_models(
    schedule: Schedule, targets: Sequence[str], project: Path, overrides: Mapping[str, Any]
) -> int:
    """The models that only `defaults: 1` reaches for these targets."""
    settings, store = schedule.settings, schedule.store
    others = {folder for folder in store.listed() if folder.startswith("train/")}
    others -= {node.folder for node in schedule.stage("train")}
    if settings.defaults == 1 or not others:
        return 0
    try:
        old = Targets(
            Graph(config.load(project, overrides, {"defaults": 1, "scale": settings.scale}))
        )
        old.resolve(targets)
    except UserError:  # such as a path in the store, which only these settings lead to
        return 0
    return sum(node.folder in others and store.has(node.folder) for node in walk(old.roots))
