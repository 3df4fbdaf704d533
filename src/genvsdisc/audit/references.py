"""The nodes of the reference models for an audit of a trained model."""

from genvsdisc.data.catalogue import OWN
from genvsdisc.data.model_ids import model_id
from genvsdisc.errors import UserError
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.data import FetchSpec
from genvsdisc.store.specs.references import References


def reference_nodes(wanted: References | None) -> list[Node]:
    if wanted is None:
        raise UserError("The target references is only for `genvsdisc audit --references N`.")
    base = model_id(wanted.base)
    upstream = {
        "rows": Node.of(wanted.rows, f"{OWN}-reference-rows"),
        "weights": Node.of(FetchSpec(hub_id=base), "base"),
    }
    specs = (wanted.model.model_copy(update={"index": index}) for index in range(wanted.count))
    return [Node.of(spec, f"{OWN}-reference{spec.index}", **upstream) for spec in specs]
