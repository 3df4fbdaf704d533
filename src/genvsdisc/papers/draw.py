"""The `draw` stage: makes one figure or table from the stored results that it depends on."""

import pkgutil

import pandas as pd

from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.plotting import style
from genvsdisc.plotting.save import save
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.results import DrawSpec


def run(spec: DrawSpec, task: Task) -> None:
    frames = [pd.read_parquet(folder / "results.parquet") for folder in task.upstream.values()]
    results = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    drawer = pkgutil.resolve_name(f"{__package__}.{ARTEFACTS[spec.artefact].drawer}")
    with style.paper():
        save(drawer(results, **spec.parameters), spec.artefact, spec.notes, task.output)
