"""The models and attacks that our own studies need."""

from genvsdisc.config.axes import Axes
from genvsdisc.errors import Unavailable
from genvsdisc.papers import departures
from genvsdisc.papers.inputs import Inputs, Planner, attack_results, study_graphs
from genvsdisc.papers.protocols import SHORTCUT
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.store.specs.results import AggregateSpec
from genvsdisc.store.specs.training import DEFAULT_RECIPE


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
        return Inputs([*snapshots, graph.aggregate(axes)], departures.of_models(graph, study))

    return plan


def progress(graph: Graph) -> Inputs:
    """Plans one run of each model, which is attacked after several of its epochs, and also with
    the weights that its usual rule keeps."""
    results, found, study = {}, [], graph.settings.progress
    for own in study_graphs(graph, "progress"):
        for cell in cells(select(own.settings, Axes(paradigms=tuple(study.epochs)))):
            if cell.paradigm not in study.epochs:
                continue
            epochs = tuple(sorted(set(study.epochs[cell.paradigm])))
            for epoch in (*epochs, None):
                point = cell.model_copy(update={"snapshots": epochs, "epoch": epoch})
                results[point] = own.attack(point)
        found += departures.of_study(own, "progress")
    if not results:
        raise Unavailable(f"It needs paradigms={','.join(study.epochs)}, or `progress.epochs`.")
    shapes = {name: f"{x.layers} × {x.width}" for name, x in graph.settings.models.items()}
    used = sorted({cell.size for cell in results}, key=lambda x: graph.settings.models[x].body)
    node = graph.over(AggregateSpec(cells=tuple(results)), results.values())
    return Inputs([node], list(dict.fromkeys(found)), {"sizes": [[x, shapes[x]] for x in used]})


def channels(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        node = graph.aggregate(select(graph.settings, wanted), suite="channels")
        return Inputs([node], departures.of_models(graph, wanted))

    return plan


def robustness(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        graph, correlations = graph.shortcut, sorted(set(graph.settings.shortcut.correlations))
        axes = select(graph.settings, wanted)
        attacks = [graph.aggregate(axes, correlation=level) for level in correlations]
        groups = [graph.groups(axes, correlation=level) for level in correlations]
        nodes, found = [*attacks, *groups], departures.of_models(graph, wanted, SHORTCUT)
        return Inputs(nodes, [*found, departures.of_rewriter(graph.settings)])

    return plan


def calibrated(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        beyond = graph.settings.beyond
        study = _with_n_train(wanted, beyond.calibrated_rows)
        node = graph.aggregate(select(graph.settings, study), suite="calibrated")
        return Inputs([node], departures.of_models(graph, study), {"references": beyond.references})

    return plan


def against_default(recipe: str, wanted: Axes) -> Planner:
    """Plans one of the `alternatives`, beside the default recipe, for the paradigms it changes."""

    def plan(graph: Graph) -> Inputs:
        settings = graph.settings
        if recipe not in settings.overlays:
            raise Unavailable(f"It needs the recipe '{recipe}'. Add that under `alternatives`.")
        changed = tuple(
            name
            for name in settings.grid.paradigms
            if graph.recipe(name, recipe).keyed() != graph.recipe(name, DEFAULT_RECIPE).keyed()
        )
        if not changed:
            raise Unavailable(
                f"The recipe '{recipe}' changes no model here. Add scale=paper to "
                "--config, with a subset."
            )
        study = wanted.model_copy(update={"paradigms": changed, "recipe": (DEFAULT_RECIPE, recipe)})
        return attack_results(study)(graph)

    return plan
