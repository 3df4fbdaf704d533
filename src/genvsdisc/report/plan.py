"""What the report is made from: whatever is stored, or is being built by the same run.

The report adds no model, simulation or attack to a run, unless its sensitivity table is asked for.
"""

import csv
import shlex
from collections.abc import Container, Iterator
from functools import cache
from typing import Any

from genvsdisc import config
from genvsdisc.config.changes import fine_tuning_changes
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import UNKEYED, Settings
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.papers.registry import ARTEFACTS, PAPERS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.schedule import CHEAP_STAGES
from genvsdisc.report import gather
from genvsdisc.report.choices import CHOICES
from genvsdisc.report.specs import HISTORY, Kept, ReportSpec
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.execution import Access


def _differences(ours: Any, usual: Any) -> Any:
    if not (isinstance(ours, dict) and isinstance(usual, dict)):
        return ours
    return {k: _differences(v, usual.get(k)) for k, v in ours.items() if v != usual.get(k, ...)}


def _options(settings: Settings) -> Iterator[str]:
    """The --config values that give these settings, however they were first given."""
    left_out: dict[str, Any] = dict.fromkeys(UNKEYED, True) | {"rewriter": set(Access.model_fields)}
    left_out |= {"fine_tuning": True, "shortcut": {"fine_tuning"}}
    chosen = {"scale": settings.scale}
    usual = config.resolve([config.read_file(project_dir() / "config.yaml"), chosen])
    changed = _differences(
        *(s.model_dump(mode="json", exclude=left_out) for s in (settings, usual))
    )
    if tuned := fine_tuning_changes(settings, usual):
        changed["fine_tuning"] = tuned
    yield f"scale={settings.scale}"
    for axis, values in changed.pop("subset", {}).items():
        yield f"{axis}={shlex.quote(','.join(map(str, values)))}"
    for key, value in changed.items():
        yield config.as_option(key, value)
    if settings.data_dir:
        yield "data_dir=DIR"


def _snapshot() -> dict[str, Kept]:
    """Empty if a user has cleared the store, snapshot and all."""
    path = project_dir() / "results/snapshot/claims.csv"
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines() if path.exists() else ())
    return {
        row["claim"]: Kept.model_validate(
            {
                name: row[name] or None
                for name in ("verdict", "effect", "replicates", "survives_holm")
            }
            | {"interval": (row["ci_low"], row["ci_high"]) if row["ci_low"] else None}
        )
        for row in rows
        if not row["n_train"]
    }


def report_node(
    graph: Graph,
    planned: Container[str],
    *,
    draw_more: bool,
    every_choice: bool = False,
    may_attack: bool = False,
) -> Node:
    """`planned` has the keys of the run's other nodes. With `draw_more`, the report also draws
    every artefact whose inputs are ready. With `every_choice`, it adds what its sensitivity table
    lacks. If it `may_attack`, it adds the attacks on all logits that are stored."""
    settings, store = graph.settings, Store(graph.settings.results)
    listed, cheap = store.listed(), (*CHEAP_STAGES, "attack") if may_attack else CHEAP_STAGES

    def stored(node: Node) -> bool:
        return node.folder in listed and store.has(node.folder)

    def exists(node: Node) -> bool:
        return node.key in planned or stored(node)

    @cache
    def ready(node: Node) -> bool:
        if exists(node):
            return True
        return node.spec.stage in cheap and all(map(ready, node.upstream.values()))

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

    # At paper scale, looking for the other choices' results takes longer than all other planning.
    asked_before = any(folder.startswith(f"aggregate/{gather.CHOICE}") for folder in listed)
    seek = every_choice or asked_before or settings.scale != "paper"
    usable: gather.Ready = (lambda node: True) if every_choice else ready
    sizes = tuple(sorted(settings.models, key=lambda name: settings.models[name].body))
    departures, affected, base_points = {}, {}, {}
    for paper in PAPERS.values():
        artefacts = (*paper.artefacts, *paper.extras)
        studies = {evidence.study for evidence in paper.evidence}
        own = [x.name for x in artefacts if x.name in drawings and x.name not in studies]
        for evidence in paper.evidence:
            if evidence.base_point:
                base_points[evidence.name] = evidence.base_point(settings)
            sources = (
                [name for name in drawings if name == evidence.study] if evidence.study else own
            )
            found = gather.gather(evidence, sources, graph, ready)
            departures[evidence.name] = tuple(found.departures)
            upstream |= {f"{evidence.name}-{i}": node for i, node in enumerate(found.nodes)}
            for choice in CHOICES:
                role = f"{evidence.name}/{choice.name}"
                affected[role] = paradigms = gather.affected(evidence, choice, graph, found)
                if seek and (
                    node := gather.under_choice(evidence, choice, paradigms, graph, found, usable)
                ):
                    upstream[role] = node
            wants_history = {"attack", "training"} <= {*evidence.parts} and HISTORY not in upstream
            if wants_history and (node := gather.histories(found.cells, sizes, stored)):
                upstream[HISTORY] = node
    spec = ReportSpec(
        scale=settings.scale,
        options=" ".join(_options(settings)),
        obstacles=obstacles,
        departures=departures,
        affected=affected,
        sizes=sizes,
        layers={name: None if x.pretrained else x.layers for name, x in settings.models.items()},
        toys=base_points,
        snapshot=_snapshot(),
    )
    return Node.of(spec, "report", **upstream)
