"""What a figure or table is drawn from."""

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


Planner = Callable[[Graph], Inputs]


def attack_results(wanted: Axes) -> Planner:
    """The attacks on the models of this part of the grid: a row for each model and attack."""

    def plan(graph: Graph) -> Inputs:
        node = graph.aggregate(select(graph.settings, wanted))
        return Inputs([node], model_caveats(graph, wanted))

    return plan
