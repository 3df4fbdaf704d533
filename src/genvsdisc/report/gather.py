"""Finds the stored results that a claim can be judged on, and those that another choice gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from genvsdisc.config.axes import Axes
from genvsdisc.papers.claims import Evidence
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import select
from genvsdisc.report.choices import Choice
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.results import Cell, Departure, HistorySpec
from genvsdisc.store.specs.training import DEFAULT_RECIPE

Ready = Callable[[Node], bool]
CHOICE = "choice-"  # starts the name of the table of results that a choice changes
INCOMPLETE = "Not all of the results that the paper's figures and tables need have been computed."


@dataclass(frozen=True)
class Gathered:
    nodes: list[Node]  # each stores a table of results
    departures: list[Departure]
    cells: dict[Cell, Node]  # for text models: the results that the one table pools


def gather(evidence: Evidence, artefacts: Iterable[str], graph: Graph, ready: Ready) -> Gathered:
    """The evidence among the inputs of these artefacts, as far as it is ready. Tables over cells
    of the grid are pooled into one, so that a model counts once, and only one recipe is judged."""
    recipe = select(graph.settings, Axes()).recipe[0]
    sources: dict[str, Node] = {}
    departures: list[Departure] = []
    for name in artefacts:
        if own := [n for n in graph.drawn[name].upstream.values() if evidence.selects(n.spec)]:
            sources |= {node.key: node for node in own}
            if any(_has_results(node, ready) for node in own):
                departures += (d for d in graph.departures[name] if d.recipe in (None, recipe))
    departures, nodes = list(dict.fromkeys(departures)), list(sources.values())
    if not nodes or not hasattr(nodes[0].spec, "cells"):
        found = list(filter(ready, nodes))
        if len(found) < len(nodes):
            departures.append(Departure(kind="subset", text=INCOMPLETE))
        return Gathered(found, departures, {})

    wanted = [pair for node in nodes for pair in _cells(node) if pair[0].recipe == recipe]
    done = {cell: result for cell, result in wanted if ready(result)}
    if lacking := tuple(sorted({cell.paradigm for cell, _ in wanted if cell not in done})):
        departures.append(Departure(kind="subset", text=INCOMPLETE, paradigms=lacking))
    return Gathered([_pooled(nodes[0], done)] if done else [], departures, done)


def _cells(table: Node) -> Iterable[tuple[Cell, Node]]:
    return zip(vars(table.spec)["cells"], table.upstream.values(), strict=True)


def _has_results(node: Node, ready: Ready) -> bool:
    """Of an artefact with no result yet, the departures say nothing about any verdict."""
    return any(map(ready, node.upstream.values())) if hasattr(node.spec, "cells") else ready(node)


def _pooled(like: Node, results: dict[Cell, Node], prefix: str = "") -> Node:
    spec = like.spec.model_copy(update={"cells": tuple(results)})
    return Graph.over(spec, results.values(), prefix)


def _varied(evidence: Evidence, graph: Graph, cell: Cell, result: Node, other: Cell) -> Node:
    """The result for `other`, from the same copy of the data set as the cell's own."""
    if evidence.result_of(graph, cell).key != result.key:
        graph = graph.survey
    return evidence.result_of(graph, other)


def affected(evidence: Evidence, choice: Choice, graph: Graph, found: Gathered) -> tuple[str, ...]:
    """The paradigms whose results the choice can change. One cell of each is enough to tell."""
    is_attacked = "attack" in evidence.parts
    if evidence.study and choice.part and (is_attacked or choice.part == "training"):
        paradigms = dict.fromkeys(cell.paradigm for cell in found.cells)
        return tuple(filter(choice.can_change, paradigms))
    if choice.part not in evidence.parts:
        return ()
    # A run of fixed length has its own stopping rule, whatever the recipe.
    varies = (cell for cell in found.cells if choice.part != "training" or not cell.fixed_epochs)
    samples = {cell.paradigm: cell for cell in varies}

    def changes(cell: Cell) -> bool:
        other, result = choice.applied_to(cell), found.cells[cell]
        if choice.part != "training":
            return other != cell
        if not _can_be_trained(cell, other, graph):
            return True
        return _varied(evidence, graph, cell, result, other).key != result.key

    return tuple(paradigm for paradigm, cell in samples.items() if changes(cell))


def _can_be_trained(cell: Cell, other: Cell, graph: Graph) -> bool:
    """An alternative is laid over the default recipe, so it says nothing about any other."""
    if other.recipe == cell.recipe:
        return True
    return cell.recipe == DEFAULT_RECIPE and other.recipe in graph.settings.overlays


def under_choice(
    evidence: Evidence,
    choice: Choice,
    paradigms: Sequence[str],
    graph: Graph,
    found: Gathered,
    ready: Ready,
) -> Node | None:
    """The table of these paradigms' results under the choice, as far as they are ready. A study
    with settings of its own is not run under other choices."""
    if evidence.study:
        return None
    results = {}
    for cell, result in found.cells.items():
        other = choice.applied_to(cell)
        if cell.paradigm in paradigms and _can_be_trained(cell, other, graph):
            results[other] = _varied(evidence, graph, cell, result, other)
    done = {cell: result for cell, result in results.items() if ready(result)}
    return _pooled(found.nodes[0], done, CHOICE) if done else None


def histories(attacks: dict[Cell, Node], sizes: Sequence[str], stored: Ready) -> Node | None:
    """The validation histories of the large models. A store may have a model's logits and not the
    model, which is then left out, since it would have to be trained again."""

    def will_be_stored(attack: Node) -> bool:
        logits = attack.upstream["logits"]
        return stored(logits.upstream["model"]) or not (stored(logits) or stored(attack))

    ordinary = [cell for cell in attacks if cell == cell.as_trained() and not cell.fixed_epochs]
    present = {cell.size for cell in ordinary}
    size = "large" if "large" in present else max(present, key=sizes.index, default=None)
    cells = tuple(cell for cell in ordinary if cell.size == size and will_be_stored(attacks[cell]))
    models = (attacks[cell].upstream["logits"].upstream["model"] for cell in cells)
    return Graph.over(HistorySpec(cells=cells), models, "history-") if cells else None
