"""What each is drawn from."""

from genvsdisc.artefacts.needs import Needs, Planner
from genvsdisc.plan.grid import Graph, select
from genvsdisc.plan.notes import notes, rewriter_note
from genvsdisc.plan.settings import Axes


def _on_rows(wants: Axes, rows: object) -> Axes:
    return wants.model_copy(update={"n_train": (rows,)})


def exposure(wants: Axes) -> Planner:
    """One run for each paradigm, scored along the way, beside the grid's stopped model."""

    def plan(graph: Graph) -> Needs:
        beyond = graph.settings.beyond
        own, epochs = _on_rows(wants, beyond.exposure_rows), tuple(sorted(set(beyond.epochs)))
        axes = select(graph.settings, own)
        along = [
            graph.aggregate(axes, fixed_epochs=epochs[-1], snapshots=epochs, epoch=epoch)
            for epoch in epochs
        ]
        return Needs([*along, graph.aggregate(axes)], notes(graph, own))

    return plan


def channels(wants: Axes) -> Planner:
    return lambda graph: Needs(
        [graph.aggregate(select(graph.settings, wants), suite="channels")], notes(graph, wants)
    )


def robustness(wants: Axes) -> Planner:
    def plan(graph: Graph) -> Needs:
        graph, correlations = graph.shortcut, sorted(set(graph.settings.shortcut.correlations))
        axes = select(graph.settings, wants)
        nodes = [
            kind(axes, correlation=correlation)
            for kind in (graph.aggregate, graph.groups)
            for correlation in correlations
        ]
        return Needs(nodes, [*notes(graph, wants), rewriter_note(graph.settings)])

    return plan


def calibrated(wants: Axes) -> Planner:
    def plan(graph: Graph) -> Needs:
        beyond = graph.settings.beyond
        own = _on_rows(wants, beyond.calibrated_rows)
        node = graph.aggregate(select(graph.settings, own), suite="calibrated")
        return Needs([node], notes(graph, own), {"references": beyond.references})

    return plan
