"""What each is drawn from."""

from collections.abc import Iterator
from itertools import product

from genvsdisc.artefacts.needs import Needs, Planner
from genvsdisc.errors import Unavailable
from genvsdisc.plan.catalogue import CIVIL
from genvsdisc.plan.cost import words
from genvsdisc.plan.grid import Graph, select
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.notes import notes, rewriter_note, simulation_notes, source_notes
from genvsdisc.plan.settings import Axes, Settings
from genvsdisc.plan.shortcut import (
    CountSpec,
    Family,
    QualitySpec,
    ToyCountSpec,
    ToyPoint,
    ToySpec,
    ToySweep,
)


def _fits(settings: Settings, family: Family, points: list[ToyPoint], seed: int) -> Node:
    toys, at = settings.shortcut.toys, points[0]
    own: ToySweep = getattr(toys, family)
    spec = ToySpec(
        family=family,
        data=toys.data,
        recipe=own.recipe,
        points=tuple(points),
        seed=seed,
        maps=at == own.base,
    )
    return Node.of(spec, f"{family}-{at.depth}x{at.width}-n{at.n_train}-noise{at.noise}-seed{seed}")


def sweep(family: Family) -> Planner:
    """Points that differ only in their core feature share a folder. The base has its own."""

    def plan(graph: Graph) -> Needs:
        settings, toys = graph.settings, graph.settings.shortcut.toys
        base, *others = getattr(toys, family).points()
        shared: dict[object, list[ToyPoint]] = {"base": [base]}
        for at in others:
            shared.setdefault((at.depth, at.width, at.n_train, at.noise), []).append(at)
        folders = product(shared.values(), settings.seeds_for(toys))
        nodes = [_fits(settings, family, points, seed) for points, seed in folders]
        return Needs(nodes, simulation_notes(settings, toys), {"base": base.model_dump()})

    return plan


def boundaries(family: Family) -> Planner:
    def plan(graph: Graph) -> Needs:
        settings, toys = graph.settings, graph.settings.shortcut.toys
        node = _fits(settings, family, [getattr(toys, family).base], settings.seeds_for(toys)[0])
        return Needs([node], simulation_notes(settings, toys))

    return plan


def _quality(graph: Graph, axes: Axes) -> Iterator[Node]:
    for dataset in axes.datasets:
        rewrites = graph.rewrites(dataset)
        yield Node.of(QualitySpec(dataset=dataset), f"{rewrites.name}-quality", rewrites=rewrites)


def styled(wants: Axes, *, strongest_only: bool = False) -> Planner:
    wants = wants.model_copy(update={"datasets": ("sst2",)})

    def plan(graph: Graph) -> Needs:
        graph, correlations = graph.shortcut, sorted(set(graph.settings.shortcut.correlations))
        axes = select(graph.settings, wants)
        nodes = [graph.groups(axes, correlation=c) for c in correlations[-strongest_only:]]
        warnings = [*notes(graph, wants), rewriter_note(graph.settings)]
        return Needs([*nodes, *_quality(graph, axes)], warnings)

    return plan


def rewrites(graph: Graph) -> Needs:
    graph, scale = graph.shortcut, graph.settings.scale
    axes = select(graph.settings, Axes())
    warnings = [f"{scale.capitalize()} scale, not the paper's result."] * (scale != "paper")
    warnings += [rewriter_note(graph.settings), *source_notes(graph, axes.datasets)]
    return Needs(list(_quality(graph, axes)), warnings)


def civil(graph: Graph) -> Needs:
    settings = graph.settings
    if settings.subset.datasets and CIVIL not in settings.subset.datasets:
        raise Unavailable(f"It needs identities. Add {CIVIL} to `datasets`.")
    settings = settings.model_copy(
        update={"subset": settings.subset.model_copy(update={"datasets": ()})}
    )
    graph, wants = Graph(settings.for_shortcuts(datasets=(CIVIL,))), Axes(n_train=("full",))
    return Needs([graph.groups(select(graph.settings, wants))], notes(graph, wants))


def counts(*families: Family, text: bool) -> Planner:
    def plan(graph: Graph) -> Needs:
        graph, toys = graph.shortcut, graph.settings.shortcut.toys
        settings, wants = graph.settings, Axes(paradigms=("disc", "ar"))
        nodes = [
            Node.of(ToyCountSpec(family=name, point=getattr(toys, name).base), f"{name}-count")
            for name in families
        ]
        if not text:
            return Needs(nodes, simulation_notes(settings, toys))
        axes = select(settings, wants)
        for size, name in product(axes.sizes, axes.paradigms):
            spec = CountSpec(
                paradigm=name,
                size=size,
                architecture=settings.models[size].for_paradigm(name),
                recipe=settings.training[name],
                words=words(settings, name, size),
            )
            nodes.append(Node.of(spec, f"{name}-{size}-count"))
        return Needs(nodes, notes(graph, wants, trained=False))

    return plan
