"""One definition per figure or table."""

from dataclasses import dataclass

from genvsdisc.plan.grid import Graph, cells, select
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.notes import notes
from genvsdisc.plan.settings import Axes
from genvsdisc.plan.specs import DrawSpec

FIVE_DATASETS = ("sst5", "emotion", "ag_news", "hate_speech", "imdb")  # those of Table 9
FOUR_PARADIGMS = ("disc", "ar", "mlm", "diff")
SUFFIXES = {"figures": ("pdf", "png", "csv"), "tables": ("csv", "md", "tex")}


@dataclass(frozen=True)
class Artefact:
    name: str  # its published path, without a suffix
    version: int  # raise it when the drawing changes
    drawer: str  # module:function, from results to a `Drawing`
    wants: Axes

    @property
    def files(self) -> list[str]:
        return [f"{self.name}.{suffix}" for suffix in SUFFIXES[self.name.partition("/")[0]]]

    def node(self, graph: Graph) -> Node:
        axes = select(graph.settings, self.wants)
        spec = DrawSpec(
            artefact=self.name,
            artefact_version=self.version,
            notes=notes(graph, self.wants),
        )
        return Node.of(spec, self.name.partition("/")[2], results=graph.aggregate(cells(axes)))


ARTEFACTS = {
    artefact.name: artefact
    for artefact in (
        Artefact(
            "figures/fig2",
            1,
            "genvsdisc.artefacts.leakage:figure2",
            Axes(datasets=FIVE_DATASETS, paradigms=FOUR_PARADIGMS, sizes=("large",)),
        ),
        Artefact(
            "tables/table1",
            1,
            "genvsdisc.artefacts.attack_tables:table1",
            Axes(paradigms=FOUR_PARADIGMS, sizes=("large",), n_train=("full",)),
        ),
        Artefact(
            "tables/table2",
            1,
            "genvsdisc.artefacts.attack_tables:table2",
            Axes(paradigms=("ar", "par"), sizes=("large",)),
        ),
        Artefact("tables/grid", 1, "genvsdisc.artefacts.attack_tables:grid", Axes()),
    )
}

GROUPS = {
    "all": tuple(ARTEFACTS),
    "membership": tuple(ARTEFACTS),
    "demo": ("figures/fig2", "tables/table1", "tables/table2"),
}
