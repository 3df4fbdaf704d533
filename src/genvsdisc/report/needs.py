"""What the report is made from: whatever is stored, or is being built by the same run.

It never adds a model, a simulation or an attack to a run. Imports no numerical library.
"""

import shlex
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from genvsdisc.artefacts.registry import ARTEFACTS, GROUPS
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.plan import config
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.project import project_dir
from genvsdisc.plan.report import ReportSpec, Standing
from genvsdisc.plan.settings import UNKEYED, Settings
from genvsdisc.plan.shortcut import GroupsAggregateSpec, ToySpec
from genvsdisc.plan.specs import Access, AggregateSpec, Cell, DrawSpec
from genvsdisc.plan.store import Store
from genvsdisc.plan.studies import DivergenceSpec, LdaSpec, TracingSpec

CHEAP_STAGES = ("evaluate", "aggregate", "draw")
KINDS = {
    AggregateSpec: "attacks",
    DivergenceSpec: "divergences",
    LdaSpec: "lda",
    TracingSpec: "tracing",
}


def _kind(node: Node) -> str | None:
    """Of evidence."""
    if isinstance(node.spec, GroupsAggregateSpec):
        return "styled" if node.spec.cells[0].correlation else "civil"
    if isinstance(node.spec, ToySpec):
        return node.spec.family
    return KINDS.get(type(node.spec))


@dataclass
class _Evidence:
    nodes: dict[str, Node] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)

    def finished(self, ready: Callable[[Node], bool]) -> tuple[list[Node], bool]:
        """What can be had of it, and whether that is all. Models are pooled into one table."""
        nodes = list(self.nodes.values())
        if not hasattr(first := nodes[0].spec, "cells"):
            return (found := list(filter(ready, nodes))), len(found) == len(nodes)
        each: dict[Cell, Node] = {}
        for node in nodes:
            each.update(zip(getattr(node.spec, "cells"), node.upstream.values(), strict=True))  # noqa: B009
        done = {cell: node for cell, node in each.items() if ready(node)}
        pooled = Graph.over(first.model_copy(update={"cells": tuple(done)}), done.values())
        return [pooled] * bool(done), len(done) == len(each)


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
    yield from ["data_dir=DIR"] * bool(settings.data_dir)


def report_node(graph: Graph, planned: Container[str], *, draw_more: bool) -> Node:
    """`planned` has the keys of the run's other nodes. With `draw_more`, artefacts are drawn that
    wait for nothing else."""
    settings, store = graph.settings, Store(graph.settings.results)
    listed, known = store.listed(), dict[str, bool]()

    def there(node: Node) -> bool:
        return node.key in planned or (node.folder in listed and store.has(node.folder))

    def ready(node: Node) -> bool:
        if node.key not in known:
            cheap = node.spec.stage in CHEAP_STAGES
            known[node.key] = there(node) or (cheap and all(map(ready, node.upstream.values())))
        return known[node.key]

    drawn: dict[str, Node] = {}
    obstacles: dict[str, str] = {}
    for artefact in ARTEFACTS.values():
        try:
            drawn[artefact.name] = artefact.node(graph)
        except Unavailable as reason:
            obstacles[artefact.name] = str(reason)
        except UserError:  # its data set is away, and the message has this machine's paths
            continue
    evidence: dict[str, _Evidence] = defaultdict(_Evidence)
    for artefact in (*GROUPS["membership"], *GROUPS["shortcut"], *GROUPS["theory"]):
        node = drawn.get(artefact.name)
        for source in node.upstream.values() if node else ():
            if kind := _kind(source):
                assert node is not None
                assert isinstance(node.spec, DrawSpec)
                evidence[kind].nodes[source.key] = source
                evidence[kind].notes |= dict.fromkeys(node.spec.notes)

    upstream = {name: node for name, node in drawn.items() if (ready if draw_more else there)(node)}
    standings = {}
    for kind, own in evidence.items():
        nodes, whole = own.finished(ready)
        upstream |= {f"{kind}-{index}": node for index, node in enumerate(nodes)}
        standings[kind] = Standing(whole=whole, as_published=not own.notes)
    spec = ReportSpec(
        scale=settings.scale,
        options=" ".join(_options(settings)),
        obstacles=obstacles,
        standings=standings,
        sizes=tuple(sorted(settings.models, key=lambda name: settings.models[name].body)),
        toys={name: getattr(settings.shortcut.toys, name).base for name in ("mlp", "transformer")},
    )
    return Node.of(spec, "report", **upstream)
