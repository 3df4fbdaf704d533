"""The models and attacks that our own studies need."""

from genvsdisc.config.settings import Axes
from genvsdisc.papers.caveats import model_caveats, rewriter_caveat
from genvsdisc.papers.inputs import Inputs, Planner
from genvsdisc.pipeline.planning.graph import Graph, select


def _on_rows(wanted: Axes, rows: object) -> Axes:
    return wanted.model_copy(update={"n_train": (rows,)})


def exposure(wanted: Axes) -> Planner:
    """One run for each paradigm, scored along the way, beside the grid's stopped model."""

    def plan(graph: Graph) -> Inputs:
        beyond = graph.settings.beyond
        own, epochs = _on_rows(wanted, beyond.exposure_rows), tuple(sorted(set(beyond.epochs)))
        axes = select(graph.settings, own)
        along = [
            graph.aggregate(axes, fixed_epochs=epochs[-1], snapshots=epochs, epoch=epoch)
            for epoch in epochs
        ]
        return Inputs([*along, graph.aggregate(axes)], model_caveats(graph, own))

    return plan


def channels(wanted: Axes) -> Planner:
    return lambda graph: Inputs(
        [graph.aggregate(select(graph.settings, wanted), suite="channels")],
        model_caveats(graph, wanted),
    )


def robustness(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        graph, correlations = graph.shortcut, sorted(set(graph.settings.shortcut.correlations))
        axes = select(graph.settings, wanted)
        nodes = [
            kind(axes, correlation=correlation)
            for kind in (graph.aggregate, graph.groups)
            for correlation in correlations
        ]
        return Inputs(nodes, [*model_caveats(graph, wanted), rewriter_caveat(graph.settings)])

    return plan


def calibrated(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        beyond = graph.settings.beyond
        own = _on_rows(wanted, beyond.calibrated_rows)
        node = graph.aggregate(select(graph.settings, own), suite="calibrated")
        return Inputs([node], model_caveats(graph, own), {"references": beyond.references})

    return plan
