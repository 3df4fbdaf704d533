"""The models and attacks that the studies of defences need."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from genvsdisc.config.axes import Axes, known
from genvsdisc.config.derived import for_identities, for_shortcuts, on_grid
from genvsdisc.config.settings import Settings
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.papers import departures
from genvsdisc.papers.inputs import Inputs
from genvsdisc.papers.shortcut.specs import ToyRemediesSpec
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.results import AggregateSpec, Cell, Departure, GroupsAggregateSpec
from genvsdisc.store.specs.training import DEFAULT_RECIPE

Recipes = Mapping[str, Sequence[str]]  # by paradigm


def _on(settings: Settings, grid: Axes, **changes: Any) -> Graph:
    return Graph(on_grid(settings, grid, tune=False, **changes))


def _few_rows(settings: Settings, grid: Axes) -> Graph:
    own = settings.defences.pretrained
    changes = {"roles": own.roles, "max_length": own.max_length, "training": own.training}
    return _on(settings, grid, fine_tuning=None, **changes)


def _with_users(graph: Graph, recipes: Recipes, study: str) -> dict[str, list[str]]:
    """Adds the user's own recipes, each to the study that suits it, and each paradigm's default."""
    settings, found = graph.settings, {name: list(names) for name, names in recipes.items()}
    shipped = settings.defences.recipes
    for name in (*settings.recipes, *(n for n in settings.subset.recipe if n not in shipped)):
        for paradigm, changes in settings.overlays[name].items():
            if not changes:
                continue
            recipe = graph.recipe(paradigm, name)
            suits = "pretrained" if recipe.defences("adapter") else "scratch"
            if study == ("debiasing" if recipe.needs_groups else suits):
                found.setdefault(paradigm, [DEFAULT_RECIPE]).append(name)
    return found


def _cells(graph: Graph, recipes: Recipes) -> Iterator[Cell]:
    """A subset's paradigms and recipes choose among these. Its other axes apply as usual."""
    settings, subset = graph.settings, graph.settings.subset
    try:
        for name in (name for names in recipes.values() for name in names):
            known(name, settings.overlays, "recipe")
    except ValueError as error:
        raise UserError(f"Under `defences`: {error}") from None
    axes = select(settings, Axes())
    for paradigm, names in recipes.items():
        if paradigm in (subset.paradigms or recipes):
            chosen = tuple(
                name for name in dict.fromkeys(names) if name in (subset.recipe or names)
            )
            yield from cells(axes.model_copy(update={"paradigms": (paradigm,), "recipe": chosen}))


def _attacks(graph: Graph, chosen: Sequence[Cell]) -> Node:
    attacked = tuple(cell.model_copy(update={"suite": "strongest"}) for cell in chosen)
    return graph.over(AggregateSpec(cells=attacked), map(graph.attack, attacked))


def _inputs(parts: Sequence[tuple[Graph, list[Cell]]], **parameters: Any) -> Inputs:
    parts = [(graph, chosen) for graph, chosen in parts if chosen]
    if not parts:
        raise Unavailable("The subset leaves none of its models. See the key `defences`.")
    found: list[Departure] = departures.of_scale(parts[0][0].settings)
    for graph, chosen in parts:
        found += departures.of_sources(graph, tuple(dict.fromkeys(c.dataset for c in chosen)))
    return Inputs([_attacks(*part) for part in parts], list(dict.fromkeys(found)), parameters)


def frontier(graph: Graph) -> Inputs:
    """Models from scratch, and pretrained ones on few rows. A subset's sizes go to one or other."""
    settings, parts = graph.settings, []
    studies, sizes = settings.defences, settings.subset.sizes
    pretrained = [
        s for s in sizes if settings.models[s].pretrained or s in studies.pretrained.grid.sizes
    ]
    for name, own in (
        ("scratch", [s for s in sizes if s not in pretrained]),
        ("pretrained", pretrained),
    ):
        if sizes and not own:
            continue
        study = getattr(studies, name)
        subset = settings.subset.model_copy(update={"sizes": tuple(own)})
        part = (_on if name == "scratch" else _few_rows)(
            settings.model_copy(update={"subset": subset}), study.grid
        )
        parts.append((part, list(_cells(part, _with_users(part, study.recipes, name)))))
    return _inputs(parts)


def question(graph: Graph) -> Inputs:
    study = graph.settings.defences.question
    graph = _few_rows(graph.settings, study.grid)
    sides = [
        list(_cells(graph, {s.paradigm: [s.recipe]})) for s in (study.encoder, study.generative)
    ]
    if not all(sides):
        raise Unavailable("It compares two recipes. Leave out `paradigms` and `recipe`.")
    return _inputs([(graph, side) for side in sides], searched_on=list(study.searched_on))


def _remedied(graph: Graph, dataset: str) -> tuple[Graph, list[Cell]]:
    """A data set with no groups of its own is styled, at the strongest correlation."""
    settings = graph.settings
    axes = settings.defences.debiasing.grid.given
    if settings.has_groups(dataset):
        own, correlation = Graph(for_identities(settings, dataset, **axes)), None
    else:
        own, correlation = (
            Graph(for_shortcuts(settings, **axes)),
            max(settings.shortcut.correlations),
        )
    recipes = _with_users(own, settings.defences.debiasing.recipes, "debiasing")
    chosen = (cell for cell in _cells(own, recipes) if cell.dataset == dataset)
    return own, [cell.model_copy(update={"correlation": correlation}) for cell in chosen]


def _on_wrong_groups(graph: Graph, chosen: Sequence[Cell]) -> Iterator[Departure]:
    names: dict[float, dict[str, None]] = {}
    for cell in chosen:
        if share := graph.recipe(cell.paradigm, cell.recipe, cell.size).keyed().wrong_groups:
            names.setdefault(share, {})[cell.recipe] = None
    for share, own in names.items():
        text = f"{share:.0%} of the group labels are made wrong for {', '.join(own)}."
        yield Departure(kind="settings", text=text)


def remedies(graph: Graph) -> Inputs:
    """On each of the study's data sets."""
    settings = graph.settings
    datasets = settings.subset.datasets or settings.defences.debiasing.grid.datasets
    parts = [_remedied(graph, name) for name in datasets or settings.shortcut.grid.datasets]
    attacks = _inputs(parts)
    groups = [
        own.over(GroupsAggregateSpec(cells=tuple(chosen)), map(own.group_accuracies, chosen))
        for own, chosen in parts
    ]
    found = [*attacks.departures, *(x for part in parts for x in _on_wrong_groups(*part))]
    if any(chosen[0].correlation for _, chosen in parts):
        found.append(departures.of_rewriter(settings))
    return Inputs([*attacks.nodes, *groups], list(dict.fromkeys(found)))


def against_group_prompt(graph: Graph) -> Inputs:
    inputs = remedies(graph)
    recipes = {cell.recipe for node in inputs.nodes for cell in vars(node.spec)["cells"]}
    if "group_prompt" not in recipes or len(recipes - {DEFAULT_RECIPE}) < 2:
        raise Unavailable("It needs the recipe group_prompt, and another remedy.")
    return inputs


def debiasing(graph: Graph) -> Inputs:
    """The remedies on the toy, too."""
    settings, toys, on_text = graph.settings, graph.settings.shortcut.toys, remedies(graph)
    shared = {"data": toys.data, "recipe": toys.mlp.recipe, "point": toys.mlp.base}
    on_toy = [
        Node.of(ToyRemediesSpec(**shared, seed=seed), f"remedies-seed{seed}")
        for seed in settings.seeds_for(toys)
    ]
    return Inputs([*on_toy, *on_text.nodes], on_text.departures)


def both(graph: Graph) -> Inputs:
    """For the figure: whichever of the two studies the subset leaves."""
    found, reason = [], None
    for planner in (frontier, debiasing):
        try:
            found.append(planner(graph))
        except Unavailable as error:
            reason = error
    if reason and not found:
        raise reason
    notes = dict.fromkeys(note for inputs in found for note in inputs.departures)
    return Inputs([node for inputs in found for node in inputs.nodes], list(notes))
