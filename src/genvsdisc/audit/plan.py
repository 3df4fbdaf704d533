"""The models, attacks and groups that an audit is made from."""

from pathlib import Path

from genvsdisc.attacks.registry import in_suite, versions
from genvsdisc.audit.specs import AuditSpec, DetailsSpec, ExposedSpec
from genvsdisc.config.settings import Axes
from genvsdisc.data.catalogue import OWN
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.cost import Workload
from genvsdisc.pipeline.planning.graph import Graph, cells, select
from genvsdisc.pipeline.planning.sources import described
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.base import TrainingSize
from genvsdisc.store.specs.results import GroupsAggregateSpec, GroupsSpec
from genvsdisc.store.specs.training import DEFAULT_RECIPE

LEAST_EPOCHS = 2


def _rows(graph: Graph, axes: Axes) -> TrainingSize:
    """How many rows to train on: all, unless a limit on steps would not cover each twice."""
    recipes = [graph.recipe(name, axes.recipe[0]) for name in axes.paradigms]
    most = min((r.steps * r.batch_size // LEAST_EPOCHS for r in recipes if r.steps), default=0)
    return most if 0 < most < Workload.of(graph.model(cells(axes)[0])).members else "full"


def audit_node(graph: Graph) -> Node:
    settings = graph.settings
    wanted = Axes(sizes=("large",), seeds=settings.grid.seeds[:1], recipe=(DEFAULT_RECIPE,))
    names = settings.subset.datasets or tuple(settings.own_datasets)
    n_train = settings.subset.n_train or ("full",)
    axes = select(settings, wanted).model_copy(update={"datasets": names, "n_train": n_train})
    if {len(names), len(axes.sizes), len(n_train), len(axes.recipe)} != {1} or names[
        0
    ] not in settings.own_datasets:
        raise UserError(
            "An audit is of one data set under `own_datasets`, one size, one n_train and one "
            "recipe. "
            "Name them in --config, or use: genvsdisc audit FILE"
        )
    if not settings.subset.n_train:
        axes = axes.model_copy(update={"n_train": (_rows(graph, axes),)})
    chosen = cells(axes)
    # Ids and groups are in a folder of their own, so that a new --group trains nothing.
    own = settings.own_datasets[names[0]]
    about = described(own)
    source, digest, warnings = about.source, about.details_digest, about.warnings
    known = Node.of(DetailsSpec(digests=(source.digest, digest)), f"{OWN}-details")
    logits = list(map(graph.logits, chosen))
    groups = (Node.of(GroupsSpec(), n.name, logits=n, attributes=known) for n in logits)
    attack_versions = versions(in_suite("grid", "channels"))
    exposed = {
        f"exposed-{scoring}": Node.of(
            ExposedSpec(settings=settings.attack, scoring=scoring, attack_versions=attack_versions),
            node.name,
            logits=node,
        )
        for cell, node in zip(chosen, logits, strict=True)
        if cell.seed == axes.seeds[0]
        for scoring in PARADIGMS[cell.paradigm].scoring_names
    }
    size = settings.models[axes.sizes[0]]
    spec = AuditSpec(
        models=f"{size.layers} × {size.width} (layers × width), "
        + ("pretrained" if size.pretrained else "trained from scratch"),
        scale=settings.scale,
        show_text=settings.show_text,
        source=Path(own.name).name,
        digest=source.digest,
        warnings=warnings,
    )
    return Node.of(
        spec,
        f"{OWN}-audit",
        attacks=graph.aggregate(axes),
        channels=graph.aggregate(axes, suite="channels"),
        groups=graph.over(GroupsAggregateSpec(cells=chosen), groups),
        details=known,
        data=graph.data(names[0]),
        **exposed,
    )
