"""The spec of the report."""

from typing import Any

from genvsdisc.store.specs.base import Frozen, Spec
from genvsdisc.store.specs.results import Departure

HISTORY = "history"  # the role of the models' validation histories


class Kept(Frozen):
    """The snapshot's verdict on a claim. It has the fields of a `Judgement` that a page shows."""

    verdict: str
    effect: float | None
    interval: tuple[float, float] | None
    replicates: int
    survives_holm: bool | None


class ReportSpec(Spec):
    """Its upstream nodes are the artefacts, by name; the evidence, as <name>-<number>; and the
    results that a choice changes, as <evidence>/<choice>."""

    stage, version, runner = "draw", 3, "genvsdisc.report.page:run"

    scale: str
    options: str  # the --config values with which an artefact can be built again
    obstacles: dict[str, str]  # for each artefact that cannot be built: why, and a remedy
    departures: dict[str, tuple[Departure, ...]]  # from its paper, by evidence
    affected: dict[str, tuple[str, ...]]  # the paradigms that change, by <evidence>/<choice>
    sizes: tuple[str, ...]  # the names of the model sizes, from small to large
    layers: dict[str, int | None]  # of each size that is trained from scratch
    toys: dict[str, dict[str, Any]]  # the base point of each simulated sweep, by evidence
    snapshot: dict[str, Kept]  # by the text of a claim
