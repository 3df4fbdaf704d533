"""The inputs of a figure or table: the results that it needs, and their departures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from genvsdisc.config.axes import Axes
from genvsdisc.config.derived import for_study
from genvsdisc.errors import Unavailable
from genvsdisc.papers import departures
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import select
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.results import Departure


@dataclass(frozen=True)
class Inputs:
    nodes: Sequence[Node]  # each stores a results.parquet; the drawer gets them as one table
    departures: Sequence[Departure]  # these are printed on the drawing
    parameters: dict[str, Any] = field(default_factory=dict)  # further arguments of the drawer


Planner = Callable[[Graph], Inputs]  # finds the inputs under the settings of a run


def attack_results(wanted: Axes) -> Planner:
    """Plans the attacks on this part of the grid. The results have a row per model and attack."""

    def plan(graph: Graph) -> Inputs:
        node = graph.aggregate(select(graph.settings, wanted))
        return Inputs([node], departures.of_models(graph, wanted))

    return plan


def study_graphs(graph: Graph, name: Literal["pretrained", "progress"]) -> list[Graph]:
    """One for each of the study's grids. A subset's sizes choose among the grids that have them."""
    settings = graph.settings
    grids = [grid for grid in getattr(settings, name).grids.values() if grid]
    if not grids:
        raise Unavailable(f"It has no models. Give it a grid under `{name}.grids`.")
    asked = set(settings.subset.sizes)
    grids = [grid for grid in grids if asked & set(grid.sizes)] or grids
    return [Graph(for_study(settings, name, grid)) for grid in grids]
