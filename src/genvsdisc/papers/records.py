"""What a paper provides: its figures and tables, and its claims."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from genvsdisc.papers.claims import Claim, Evidence
from genvsdisc.papers.inputs import Planner
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.results import DrawSpec

SUFFIXES = {"figures": ("pdf", "png", "csv"), "tables": ("csv", "md", "tex")}


@dataclass(frozen=True, eq=False)
class Artefact:
    """One figure or table."""

    name: str  # its path without a suffix, such as figures/fig2
    caption: str
    drawer: str  # module:function under `genvsdisc.papers`, from a table of results to a `Drawing`
    plan: Planner
    parameters: dict[str, Any] = field(default_factory=dict)  # further arguments of the drawer
    also_in: tuple[str, ...] = ()  # other targets that build it, each a rule in targets.smk
    headline: bool = False  # its numbers are printed even when a run builds many artefacts
    # At quick scale, a target such as `all` leaves it out if it only makes sense on these data
    # sets, or if it is optional because it takes too long on a laptop.
    only_on: tuple[str, ...] = ()
    optional: bool = False
    compares_recipes: bool = False  # its drawer gets every recipe at once, and not one at a time

    @property
    def title(self) -> str:
        """Such as "Figure 2"."""
        stem = PurePosixPath(self.name).name
        for prefix, word in (("fig", "Figure"), ("table", "Table")):
            if stem.removeprefix(prefix).isdecimal():
                return f"{word} {stem.removeprefix(prefix)}"
        return "ROC curves" if stem == "roc" else stem.capitalize()

    @property
    def files(self) -> list[str]:
        return [f"{self.name}.{suffix}" for suffix in SUFFIXES[self.name.partition("/")[0]]]

    def node(self, graph: Graph) -> Node:
        if self.name not in graph.drawn:
            graph.drawn[self.name] = self._node(graph)
        return graph.drawn[self.name]

    def _node(self, graph: Graph) -> Node:
        inputs = self.plan(graph)
        graph.departures[self.name] = tuple(inputs.departures)
        spec = DrawSpec(
            artefact=self.name,
            artefact_version=1,
            notes=tuple(departure.text for departure in inputs.departures),
            parameters=self.parameters | inputs.parameters,
        )
        upstream = {str(index): node for index, node in enumerate(inputs.nodes)}
        return Node.of(spec, self.name.partition("/")[2].replace("/", "-"), **upstream)


@dataclass(frozen=True, eq=False)
class Paper:
    """The `PAPER` in `genvsdisc/papers/<name>/paper.py`. That name is also its target.

    If the folder has a `published.csv`, the report shows those values beside ours.
    """

    title: str  # heads its part of the report, and is the source of its claims
    description: str  # one sentence, for the report
    artefacts: tuple[Artefact, ...]  # built by its own target and by `all`
    extras: tuple[Artefact, ...] = ()  # built only by name, or by the targets in their `also_in`
    claims: tuple[Claim, ...] = ()
    full_title: str = ""  # if it has one, the report names it at its top
    topic: str = ""  # a word that starts its answer there

    @property
    def evidence(self) -> list[Evidence]:
        stand_ins = (claim.stand_in for claim in self.claims if claim.stand_in)
        return list(dict.fromkeys(claim.evidence for claim in (*self.claims, *stand_ins)))
