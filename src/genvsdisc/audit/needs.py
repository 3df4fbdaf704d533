"""What an audit is made from. Imports no numerical library."""

from genvsdisc.errors import UserError
from genvsdisc.plan.grid import Graph, cells, select
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.report import AuditSpec, DetailsSpec, ExposedSpec
from genvsdisc.plan.settings import Axes
from genvsdisc.plan.shortcut import GroupsAggregateSpec, GroupsSpec
from genvsdisc.plan.sources import described


def audit_node(graph: Graph) -> Node:
    settings = graph.settings
    axes = select(
        settings, Axes(sizes=("large",), n_train=("full",), seeds=settings.grid.seeds[:1])
    )
    names = settings.subset.datasets or tuple(settings.own_datasets)
    if (
        len(names) != 1
        or names[0] not in settings.own_datasets
        or len(axes.sizes + axes.n_train) > 2
    ):
        raise UserError(
            "An audit is of one data set under `own_datasets`, one size and one n_train. "
            "Name them in --config, or use: genvsdisc audit FILE"
        )
    chosen = cells(axes := axes.model_copy(update={"datasets": names}))
    # Ids and groups are in a folder of their own, so that a new --group trains nothing.
    source, digest = described(settings.own_datasets[names[0]])
    details = DetailsSpec(dataset=names[0], digests=(source.digest, digest))
    known, logits = Node.of(details, f"{names[0]}-details"), list(map(graph.logits, chosen))
    groups = (Node.of(GroupsSpec(), n.name, logits=n, attributes=known) for n in logits)
    exposed = {
        f"exposed-{cell.paradigm}": Node.of(
            ExposedSpec(settings=settings.attack, paradigm=cell.paradigm), node.name, logits=node
        )
        for cell, node in zip(chosen, logits, strict=True)
        if cell.seed == axes.seeds[0]
    }
    size = settings.models[axes.sizes[0]]
    spec = AuditSpec(
        models=f"{size.layers} × {size.width} (layers × width), "
        + ("pretrained" if size.pretrained else "trained from scratch"),
        scale=settings.scale,
        show_text=settings.show_text,
    )
    return Node.of(
        spec,
        f"{names[0]}-audit",
        attacks=graph.aggregate(axes),
        channels=graph.aggregate(axes, suite="channels"),
        groups=graph.over(GroupsAggregateSpec(cells=chosen), groups),
        details=known,
        data=graph.data(names[0]),
        **exposed,
    )
