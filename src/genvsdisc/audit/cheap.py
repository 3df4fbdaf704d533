"""Plans an audit's cheap candidates: the heads on words, and those on a frozen encoder."""

from genvsdisc.audit import encoder
from genvsdisc.audit.candidates import CANDIDATES
from genvsdisc.audit.plan import Plan, at_most
from genvsdisc.audit.specs import BaselineSpec
from genvsdisc.config.axes import Axes
from genvsdisc.data.catalogue import OWN
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.results import Cell
from genvsdisc.store.specs.training import EmbedSpec

MOST_ROWS = 100_000


def _cell(graph: Graph, axes: Axes) -> Cell:
    """One seed is enough, since the rows alone decide such a model."""
    cell = cells(axes)[0]
    return cell.model_copy(update={"n_train": at_most(MOST_ROWS, graph, cell)})


def _add(plan: Plan, name: str, graph: Graph, cell: Cell, kind: str, **upstream: Node) -> None:
    epsilon = graph.settings.audit.epsilon
    # A private head is then calibrated on the held-out rows, which a test file's must not be.
    wider = cell.n_train == "full" and not (epsilon and plan.source.test_rows)
    spec = BaselineSpec(
        kind=name, n_train=cell.n_train, seed=cell.seed, with_validation=wider, epsilon=epsilon
    )
    data = graph.data(cell.dataset, grouped=CANDIDATES[name].for_groups)
    folder = f"{OWN}-{name}-{kind}-n{cell.n_train}-seed{cell.seed}"
    logits = Node.of(spec, folder, data=data, **upstream)
    plan.add(graph, name, name, cell, logits, plan.encoder if upstream else None)


def on_words(plan: Plan, name: str, graph: Graph, axes: Axes) -> None:
    _add(plan, name, graph, _cell(graph, axes), "linear")


def on_encoder(plan: Plan, name: str, graph: Graph, axes: Axes) -> None:
    if not plan.encoder:
        return
    cell, settings = _cell(graph, axes), graph.settings
    spec = EmbedSpec(max_length=settings.max_length, n_train=cell.n_train, seed=cell.seed)
    if cell.n_train == "full":  # all rows are embedded, once for every seed and every epsilon
        spec = spec.model_copy(update={"seed": 0})
        plain = settings.audit.model_copy(update={"epsilon": None})
        files = encoder.files(Graph(settings.model_copy(update={"audit": plain})), plan)
    else:
        files = encoder.files(graph, plan)
    data, weights = files["tokens"].upstream["data"], files["weights"]
    embeddings = Node.of(spec, f"{OWN}-embeddings-{weights.name}", data=data, **files)
    _add(plan, name, graph, cell, weights.name, embeddings=embeddings, **files)
