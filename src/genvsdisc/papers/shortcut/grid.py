"""The models and simulations that the shortcut paper's figures and tables need."""

from collections.abc import Iterator
from itertools import product

from genvsdisc.config.axes import Axes
from genvsdisc.config.derived import for_identities, for_shortcuts
from genvsdisc.config.settings import Settings
from genvsdisc.config.shortcut import Family, ToyPoint, ToySweep
from genvsdisc.data.catalogue import CIVIL
from genvsdisc.errors import Unavailable
from genvsdisc.papers import departures
from genvsdisc.papers.inputs import Inputs, Planner
from genvsdisc.papers.protocols import SHORTCUT
from genvsdisc.papers.shortcut.specs import CountSpec, ToyCountSpec, ToySpec
from genvsdisc.pipeline.planning.cost import vocabulary_size
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import select
from genvsdisc.pipeline.planning.sources import named_classes
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.data import QualitySpec


def _toy_node(settings: Settings, family: Family, points: list[ToyPoint], seed: int) -> Node:
    toys, first = settings.shortcut.toys, points[0]
    study: ToySweep = getattr(toys, family)
    spec = ToySpec(
        family=family,
        data=toys.data,
        recipe=study.recipe,
        points=tuple(points),
        seed=seed,
        maps=first == study.base and seed == settings.seeds_for(toys)[0],  # only those are drawn
    )
    name = f"{family}-{first.depth}x{first.width}-n{first.n_train}-noise{first.noise}-seed{seed}"
    return Node.of(spec, name)


def sweep(family: Family) -> Planner:
    """Plans the toy models at every point of the sweep.

    To keep the jobs few, points that differ only in their core feature share one. The base point
    has a job of its own, since the figures of decision boundaries need it alone.
    """

    def plan(graph: Graph) -> Inputs:
        settings, toys = graph.settings, graph.settings.shortcut.toys
        base, *others = getattr(toys, family).points()
        batches: dict[object, list[ToyPoint]] = {"base": [base]}
        for point in others:
            shape = (point.depth, point.width, point.n_train, point.noise)
            batches.setdefault(shape, []).append(point)
        jobs = product(batches.values(), settings.seeds_for(toys))
        nodes = [_toy_node(settings, family, points, seed) for points, seed in jobs]
        return Inputs(nodes, departures.of_toys(settings), {"base": base.model_dump()})

    return plan


def boundaries(family: Family) -> Planner:
    def plan(graph: Graph) -> Inputs:
        settings, toys = graph.settings, graph.settings.shortcut.toys
        node = _toy_node(
            settings, family, [getattr(toys, family).base], settings.seeds_for(toys)[0]
        )
        return Inputs([node], departures.of_toys(settings))

    return plan


def base_point(graph: Graph) -> Inputs:
    settings, toys = graph.settings, graph.settings.shortcut.toys
    nodes = [_toy_node(settings, "mlp", [toys.mlp.base], seed) for seed in settings.seeds_for(toys)]
    return Inputs(nodes, departures.of_toys(settings))


def _quality_nodes(graph: Graph, axes: Axes) -> Iterator[Node]:
    for dataset in axes.datasets:
        rewrites = graph.rewrites(dataset)
        yield Node.of(QualitySpec(dataset=dataset), f"{rewrites.name}-quality", rewrites=rewrites)


def styled(wanted: Axes, *, strongest_only: bool = False) -> Planner:
    """Plans the models on styled reviews, at each correlation of style with label or only at the
    strongest, and the check on the quality of the rewrites."""
    wanted = wanted.model_copy(update={"datasets": ("sst2",)})

    def plan(graph: Graph) -> Inputs:
        graph, correlations = graph.shortcut, sorted(set(graph.settings.shortcut.correlations))
        if strongest_only:
            correlations = correlations[-1:]
        axes = select(graph.settings, wanted)
        nodes = [graph.groups(axes, correlation=correlation) for correlation in correlations]
        found = [
            *departures.of_models(graph, wanted, SHORTCUT),
            departures.of_rewriter(graph.settings),
        ]
        return Inputs([*nodes, *_quality_nodes(graph, axes)], found)

    return plan


def rewrites(graph: Graph) -> Inputs:
    graph = graph.shortcut
    axes = select(graph.settings, Axes())
    found = departures.of_scale(graph.settings)
    found += [departures.of_rewriter(graph.settings), *departures.of_sources(graph, axes.datasets)]
    return Inputs(list(_quality_nodes(graph, axes)), found)


def civil(graph: Graph) -> Inputs:
    settings = graph.settings
    if settings.subset.datasets and CIVIL not in settings.subset.datasets:
        raise Unavailable(f"It needs identities. Add {CIVIL} to `datasets`.")
    settings = settings.model_copy(
        update={"subset": settings.subset.model_copy(update={"datasets": ()})}
    )
    graph = Graph(for_shortcuts(settings, datasets=(CIVIL,)))
    wanted = Axes(datasets=(CIVIL,), n_train=("full",))
    return Inputs(
        [graph.groups(select(graph.settings, wanted))],
        departures.of_models(graph, wanted, SHORTCUT),
    )


def identities(graph: Graph) -> Inputs:
    """Table 4's comparison, on each data set that has identities or other groups."""
    settings, nodes = graph.settings, []
    named = settings.subset.datasets or settings.identities.grid.datasets
    if not (datasets := tuple(filter(settings.has_groups, named))):
        raise Unavailable(
            f"It needs groups. Add {CIVIL} or hatexplain to `datasets`, or a file of your own with "
            "`identities` under `own_datasets`."
        )
    found = []
    for dataset in datasets:
        own = Graph(for_identities(settings, dataset))
        nodes.append(own.groups(select(own.settings, Axes())))
        found += departures.of_identities(own, dataset)
    classes = {name: list(named_classes(name, settings)) for name in datasets}
    return Inputs(nodes, list(dict.fromkeys(found)), {"classes": classes})


def counts(*families: Family, text: bool) -> Planner:
    """Plans the parameter counts of these toy families, and with `text` of the text models too."""

    def plan(graph: Graph) -> Inputs:
        graph, toys = graph.shortcut, graph.settings.shortcut.toys
        settings, wanted = graph.settings, Axes(paradigms=("disc", "ar"))
        nodes = [
            Node.of(ToyCountSpec(family=name, point=getattr(toys, name).base), f"{name}-count")
            for name in families
        ]
        if not text:
            return Inputs(nodes, departures.of_toys(settings))
        axes = select(settings, wanted)
        for size, name in product(axes.sizes, axes.paradigms):
            spec = CountSpec(
                paradigm=name,
                size=size,
                architecture=settings.models[size].for_paradigm(name),
                recipe=settings.training[name],
                words=vocabulary_size(settings, name, size),
            )
            nodes.append(Node.of(spec, f"{name}-{size}-count"))
        return Inputs(nodes, departures.of_models(graph, wanted, SHORTCUT, trained=False))

    return plan
