"""The models and attacks that our own studies need."""

from genvsdisc.config.settings import Axes
from genvsdisc.papers.caveats import model_caveats, rewriter_caveat
from genvsdisc.papers.inputs import Inputs, Planner
from genvsdisc.pipeline.planning.graph import Graph, select


def _with_n_train(wanted: Axes, n_train: object) -> Axes:
    return wanted.model_copy(update={"n_train": (n_train,)})


def exposure(wanted: Axes) -> Planner:
    """Plans a run of fixed length for each paradigm, which is attacked after several of its epochs,
    and for comparison the usual model, which is stopped early."""

    def plan(graph: Graph) -> Inputs:
        beyond = graph.settings.beyond
        study = _with_n_train(wanted, beyond.exposure_rows)
        epochs = tuple(sorted(set(beyond.epochs)))
        axes = select(graph.settings, study)
        snapshots = [
            graph.aggregate(axes, fixed_epochs=epochs[-1], snapshots=epochs, epoch=epoch)
            for epoch in epochs
        ]
        return Inputs([*snapshots, graph.aggregate(axes)], model_caveats(graph, study))

    return plan


def channels(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        node = graph.aggregate(select(graph.settings, wanted), suite="channels")
        return Inputs([node], model_caveats(graph, wanted))

    return plan


def robustness(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        graph, correlations = graph.shortcut, sorted(set(graph.settings.shortcut.correlations))
        axes = select(graph.settings, wanted)
        attacks = [graph.aggregate(axes, correlation=level) for level in correlations]
        groups = [graph.groups(axes, correlation=level) for level in correlations]
        nodes = [*attacks, *groups]
        return Inputs(nodes, [*model_caveats(graph, wanted), rewriter_caveat(graph.settings)])

    return plan


def calibrated(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        beyond = graph.settings.beyond
        study = _with_n_train(wanted, beyond.calibrated_rows)
        node = graph.aggregate(select(graph.settings, study), suite="calibrated")
        return Inputs([node], model_caveats(graph, study), {"references": beyond.references})

    return plan
