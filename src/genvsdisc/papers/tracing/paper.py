"""The one figure of the tracing notes, and the simulation that it needs."""

from genvsdisc.papers import departures
from genvsdisc.papers.inputs import Inputs
from genvsdisc.papers.records import Artefact, Paper
from genvsdisc.papers.tracing.claims import CLAIMS
from genvsdisc.papers.tracing.specs import TracingSpec
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.keys import Node


def _simulation(graph: Graph) -> Inputs:
    settings = graph.settings
    spec = TracingSpec(study=settings.theory.tracing, seeds=settings.seeds_for(settings.theory))
    return Inputs([Node.of(spec, "tracing")], departures.of_theory(settings))


FIGURE = Artefact(
    "figures/tracing",
    "The tracing attack on a released mean: simulated scores against their closed forms.",
    "tracing.figures:figure",
    _simulation,
    also_in=("theory",),
)

PAPER = Paper(
    title="Tracing notes",
    description=(
        '"Membership Inference Attacks, Part II": how a noisy mean reveals the points that it was '
        "computed from."
    ),
    artefacts=(FIGURE,),
    claims=CLAIMS,
)
