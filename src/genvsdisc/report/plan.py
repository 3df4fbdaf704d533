"""What the report is made from: whatever is stored, or is being built by the same run.

The report never adds a model, a simulation or an attack to a run.
"""

import shlex
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from typing import Any

import yaml

from genvsdisc import config
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import UNKEYED, Settings
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.papers.claims import Evidence
from genvsdisc.papers.registry import ARTEFACTS, PAPERS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.schedule import CHEAP_STAGES
from genvsdisc.report.specs import ReportSpec, Standing
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.execution import Access
from genvsdisc.store.specs.results import Cell, DrawSpec

Ready = Callable[[Node], bool]


def _gathered(
    evidence: Evidence, drawings: Sequence[Node], ready: Ready
) -> tuple[list[Node], Standing] | None:
    """The evidence's nodes among the inputs of these drawings, as far as they are ready."""
    sources: dict[str, Node] = {}
    as_published = True
    for drawing in drawings:
        assert isinstance(drawing.spec, DrawSpec)
        for source in drawing.upstream.values():
            if evidence.selects(source.spec):
                sources[source.key] = source
                as_published &= not drawing.spec.notes
    if not sources:
        return None
    nodes, whole = _ready_part(list(sources.values()), ready)
    return nodes, Standing(whole=whole, as_published=as_published)


def _ready_part(nodes: list[Node], ready: Ready) -> tuple[list[Node], bool]:
    """What can be had of these nodes, and whether that is all of them. Tables over cells of the
    grid are pooled into one, of the cells that are ready, so that a model counts once."""
    first = nodes[0].spec
    if not hasattr(first, "cells"):
        found = list(filter(ready, nodes))
        return found, len(found) == len(nodes)
    by_cell: dict[Cell, Node] = {}
    for node in nodes:
        by_cell.update(zip(vars(node.spec)["cells"], node.upstream.values(), strict=True))
    done = {cell: node for cell, node in by_cell.items() if ready(node)}
    if not done:
        return [], not by_cell
    pooled = Graph.over(first.model_copy(update={"cells": tuple(done)}), done.values())
    return [pooled], len(done) == len(by_cell)


def _differences(ours: Any, usual: Any) -> Any:
    if not (isinstance(ours, dict) and isinstance(usual, dict)):
        return ours
    return {k: _differences(v, usual.get(k)) for k, v in ours.items() if v != usual.get(k, ...)}


def _options(settings: Settings) -> Iterator[str]:
    """The --config values that give these settings, however they were first given."""
    left_out: dict[str, Any] = dict.fromkeys(UNKEYED, True) | {"rewriter": set(Access.model_fields)}
    usual = config.resolve(
        [config.read_file(project_dir() / "config.yaml"), {"scale": settings.scale}]
    )
    changed = _differences(
        *(s.model_dump(mode="json", exclude=left_out) for s in (settings, usual))
    )
    yield f"scale={settings.scale}"
    yield from (f"{axis}={','.join(map(str, v))}" for axis, v in changed.pop("subset", {}).items())
    for key, value in changed.items():
        text = yaml.safe_dump([value], default_flow_style=True, width=10**6).strip()[1:-1]
        yield f"{key}={shlex.quote(text)}"
    if settings.data_dir:
        yield "data_dir=DIR"


def report_node(graph: Graph, planned: Container[str], *, draw_more: bool) -> Node:
    """`planned` has the keys of the run's other nodes. With `draw_more`, the report also draws
    every artefact whose inputs are ready."""
    settings, store = graph.settings, Store(graph.settings.results)
    listed = store.listed()

    def exists(node: Node) -> bool:
        return node.key in planned or (node.folder in listed and store.has(node.folder))

    @cache
    def ready(node: Node) -> bool:
        if exists(node):
            return True
        return node.spec.stage in CHEAP_STAGES and all(map(ready, node.upstream.values()))

    drawings: dict[str, Node] = {}
    obstacles: dict[str, str] = {}
    for artefact in ARTEFACTS.values():
        try:
            drawings[artefact.name] = artefact.node(graph)
        except Unavailable as reason:
            obstacles[artefact.name] = str(reason)
        except UserError:  # its data set is missing, and the message has this machine's paths
            continue
    shown = ready if draw_more else exists
    upstream = {name: node for name, node in drawings.items() if shown(node)}

    standings, base_points = {}, {}
    for paper in PAPERS.values():
        own = [drawings[artefact.name] for artefact in paper.artefacts if artefact.name in drawings]
        for evidence in paper.evidence:
            if evidence.base_point:
                base_points[evidence.name] = evidence.base_point(settings)
            if gathered := _gathered(evidence, own, ready):
                nodes, standings[evidence.name] = gathered
                upstream |= {f"{evidence.name}-{index}": node for index, node in enumerate(nodes)}
    spec = ReportSpec(
        scale=settings.scale,
        options=" ".join(_options(settings)),
        obstacles=obstacles,
        standings=standings,
        sizes=tuple(sorted(settings.models, key=lambda name: settings.models[name].body)),
        toys=base_points,
    )
    return Node.of(spec, "report", **upstream)
