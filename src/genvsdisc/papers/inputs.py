"""The inputs of a figure or table: the results that it needs, and the caveats to print on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from genvsdisc.config.settings import Axes
from genvsdisc.papers.caveats import model_caveats
from genvsdisc.pipeline.planning.graph import Graph, select
from genvsdisc.store.keys import Node


@dataclass(frozen=True)
class Inputs:
    nodes: Sequence[Node]  # each stores a results.parquet; the drawer gets them as one table
    caveats: Sequence[str]  # how this run differs from the paper's, to be printed on the drawing
    parameters: dict[str, Any] = field(default_factory=dict)  # further arguments of the drawer


Planner = Callable[[Graph], Inputs]  # finds the inputs under the settings of a run


def attack_results(wanted: Axes) -> Planner:
    """Plans the attacks on this part of the grid. The results have a row per model and attack."""

    def plan(graph: Graph) -> Inputs:
        node = graph.aggregate(select(graph.settings, wanted))
        return Inputs([node], model_caveats(graph, wanted))

    return plan
