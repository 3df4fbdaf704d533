"""The `draw` stage: makes one figure or table from the stored results that it depends on."""

import pkgutil
from dataclasses import replace

import pandas as pd

from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing, one_for_each_recipe
from genvsdisc.plotting.save import save
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.results import DrawSpec


def run(spec: DrawSpec, task: Task) -> None:
    frames = [pd.read_parquet(folder / "results.parquet") for folder in task.upstream.values()]
    results = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    artefact = ARTEFACTS[spec.artefact]
    drawer = pkgutil.resolve_name(f"{__package__}.{artefact.drawer}")

    def of_recipe(name: str) -> Drawing:
        rows = results[results["recipe"].fillna(name) == name]  # some rows are of no model
        drawing: Drawing = drawer(rows.reset_index(drop=True), **spec.parameters)
        return replace(drawing, data=drawing.data.assign(recipe=name))

    with style.paper():
        if "recipe" in results and not artefact.compares_recipes:
            names = results["recipe"].dropna().unique()
            drawing = one_for_each_recipe({name: of_recipe(name) for name in names})
        else:
            drawing = drawer(results, **spec.parameters)
        save(drawing, spec.artefact, spec.notes, task.output)
