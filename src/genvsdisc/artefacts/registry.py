"""One definition per figure or table: what it needs, and which function draws it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from genvsdisc.artefacts import needs
from genvsdisc.artefacts.beyond import needs as beyond_needs
from genvsdisc.artefacts.shortcut import needs as shortcut_needs
from genvsdisc.plan.catalogue import CIVIL
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.settings import Axes
from genvsdisc.plan.specs import DrawSpec

SUFFIXES = {"figures": ("pdf", "png", "csv"), "tables": ("csv", "md", "tex")}


@dataclass(frozen=True, eq=False)
class Artefact:
    name: str  # its published path, without a suffix
    drawer: str  # module:function in this package, from results and parameters to a `Drawing`
    plan: needs.Planner
    parameters: dict[str, Any] = field(default_factory=dict)
    # The data sets without which it says nothing new. At quick scale, groups then leave it out.
    own_data: tuple[str, ...] = ()
    optional: bool = False  # too dear for a laptop's `all`: at quick scale, groups leave it out
    version: int = 1  # raise it when the drawing changes

    @property
    def files(self) -> list[str]:
        return [f"{self.name}.{suffix}" for suffix in SUFFIXES[self.name.partition("/")[0]]]

    def node(self, graph: Graph) -> Node:
        if self.name not in graph.drawn:
            graph.drawn[self.name] = self._node(graph)
        return graph.drawn[self.name]

    def _node(self, graph: Graph) -> Node:
        planned = self.plan(graph)
        spec = DrawSpec(
            artefact=self.name,
            artefact_version=self.version,
            notes=tuple(planned.notes),
            parameters=self.parameters | planned.parameters,
        )
        upstream = {str(index): node for index, node in enumerate(planned.nodes)}
        return Node.of(spec, self.name.partition("/")[2].replace("/", "-"), **upstream)


FOUR = ("disc", "ar", "mlm", "diff")
TWO = ("disc", "ar")
FIVE_DATASETS = ("sst5", "emotion", "ag_news", "hate_speech", "imdb")
IMBALANCED = ("sst5", "emotion", "hate_speech")
SCALING = ("small", "medium", "large", "gpt2_large", "gpt2_xl")
FIGURE_ATTACKS = ("entropy", "gbm_probs", "log_loss", "gbm_logits", "ground_truth", "max_prob")
MITIGATED = Axes(
    datasets=("sst5", "hate_speech", "ag_news"), paradigms=TWO, sizes=("large",), n_train=(4096,)
)


def _large(**axes: Any) -> Axes:
    return Axes(sizes=("large",), **axes)


def _figure(number: int, drawer: str, plan: needs.Planner, **more: Any) -> Artefact:
    return Artefact(f"figures/fig{number}", drawer, plan, **more)


def _table(number: int, drawer: str, plan: needs.Planner, **more: Any) -> Artefact:
    return Artefact(f"tables/table{number}", drawer, plan, **more)


def _toy_studies() -> Iterator[Artefact]:
    yield _figure(1, "toy:curves", needs.lda(), parameters={"errors": 1.96})
    yield _figure(3, "toy:figure3", needs.lda())
    yield _figure(4, "toy:figure4", needs.thresholds)
    yield _figure(28, "toy:curves", needs.lda())
    yield _figure(29, "toy:curves", needs.lda(every_prior=True))
    yield _figure(30, "toy:curves", needs.lda(every_prior=True, contaminated=True))
    yield _table(8, "toy:table8", needs.lda())
    yield _table(22, "toy:table22", needs.toy_parameters)


def _text_figures() -> Iterator[Artefact]:
    attacks = needs.attacks
    yield _figure(2, "leakage:figure2", attacks(_large(datasets=FIVE_DATASETS, paradigms=FOUR)))
    for number, paradigm in enumerate(("disc", "mlm", "ar", "diff"), start=5):
        wants = _large(datasets=IMBALANCED, paradigms=(paradigm,))
        yield _figure(number, "leakage:by_class", attacks(wants), own_data=IMBALANCED)
    yield _figure(9, "leakage:by_size", attacks(Axes(paradigms=FOUR, n_train=("full",))))
    for number, (size, attack) in enumerate(product(SCALING[:3], FIGURE_ATTACKS), start=10):
        plan = attacks(Axes(paradigms=FOUR, sizes=(size,)))
        yield _figure(number, "leakage:one_attack", plan, parameters={"attack": attack})
    for number, level in ((31, "size"), (32, "n_train")):
        plan = attacks(Axes(paradigms=FOUR))
        yield _figure(number, "tradeoff:figure", plan, parameters={"level": level})


def _text_tables() -> Iterator[Artefact]:
    attacks, mitigated, full = needs.attacks, needs.mitigated, ("full",)
    yield _table(1, "attack_tables:table1", attacks(_large(paradigms=FOUR, n_train=full)))
    yield _table(2, "attack_tables:table2", attacks(_large(paradigms=("ar", "par"))))
    wants = _large(datasets=FIVE_DATASETS, paradigms=("ar", "par"), n_train=full)
    yield _table(3, "divergence_table:table3", needs.divergence(wants))
    yield _table(4, "recommendations:table4", needs.evidence(MITIGATED))
    yield _table(5, "cost_tables:table5", needs.timing(Axes(n_train=full)))
    yield _table(6, "cost_tables:table6", needs.latency(Axes(paradigms=FOUR)))
    yield _table(7, "data_table:table7", needs.statistics)
    scaling: dict[str, Any] = {"paradigms": TWO, "sizes": SCALING, "n_train": (4096, "full")}
    yield _table(9, "scaling_tables:table9", attacks(Axes(datasets=FIVE_DATASETS, **scaling)))
    for number, dataset in enumerate(FIVE_DATASETS, start=10):
        plan = attacks(Axes(datasets=(dataset,), **scaling))
        yield _table(number, "scaling_tables:one_dataset", plan, own_data=(dataset,))
    wants = _large(paradigms=FOUR)
    yield _table(15, "size_tables:by_attack", attacks(wants))
    yield _table(16, "size_tables:by_attack", needs.without_early_stopping(wants))
    yield _table(17, "mitigation_tables:table17", mitigated(MITIGATED, "clip"))
    yield _table(18, "mitigation_tables:table18", mitigated(MITIGATED, "temperature"))
    news: dict[str, Any] = {"datasets": ("ag_news",), "paradigms": TWO}
    wants = _large(n_train=(128, 256, 512, 1024, 2048, 4096), **news)
    yield _table(19, "size_tables:table19", attacks(wants))
    wants = _large(n_train=(4096,), **news)
    yield _table(20, "mitigation_tables:table20", mitigated(wants, "queries"))
    yield _table(21, "size_tables:table21", needs.pretrained(Axes(sizes=("pretrained",), **news)))


def _shortcuts() -> Iterator[Artefact]:
    def figure(number: int, drawer: str, plan: needs.Planner) -> Artefact:
        return Artefact(f"figures/shortcut/fig{number}", f"shortcut.{drawer}", plan)

    def table(name: str, drawer: str, plan: needs.Planner, **more: Any) -> Artefact:
        return Artefact(f"tables/shortcut/{name}", f"shortcut.{drawer}", plan, **more)

    own = shortcut_needs
    yield figure(1, "sweeps:figure", own.sweep("mlp"))
    yield figure(2, "boundaries:figure", own.boundaries("mlp"))
    yield figure(3, "boundaries:figure", own.boundaries("transformer"))
    yield figure(4, "sweeps:figure", own.sweep("transformer"))
    wants = Axes(sizes=("large", "pretrained"), n_train=("full",))
    yield figure(5, "styled:figure5", own.styled(wants))
    yield figure(6, "styled:figure6", own.styled(Axes(), strongest_only=True))
    yield table("table1", "counts:table1", own.counts("mlp", "transformer", text=True))
    yield table("table2", "counts:table2", own.counts("mlp", text=True))
    yield table("table3", "counts:table3", own.counts("mlp", text=False))
    yield table("table4", "civil:table4", own.civil, own_data=(CIVIL,))
    yield table("rewrites", "rewrites:table", own.rewrites)
    yield table("grid", "styled:grid", own.styled(Axes()), optional=True)


def _beyond() -> Iterator[Artefact]:
    own, wants = beyond_needs, _large(datasets=FIVE_DATASETS)
    yield Artefact("figures/beyond/exposure", "beyond.exposure:figure", own.exposure(wants))
    yield Artefact("figures/beyond/channels", "beyond.channels:figure", own.channels(wants))
    plan = own.robustness(_large(datasets=("sst2",), n_train=("full",)))
    yield Artefact("figures/beyond/robustness", "beyond.robustness:figure", plan)


def _calibrated() -> Iterator[Artefact]:
    plan = beyond_needs.calibrated(_large(datasets=FIVE_DATASETS, paradigms=FOUR))
    yield Artefact("tables/beyond/calibrated", "beyond.calibrated:table", plan)
    yield Artefact("figures/beyond/roc", "beyond.calibrated:figure", plan)


def _in_order(*artefacts: Artefact) -> tuple[Artefact, ...]:
    return tuple(sorted(artefacts, key=lambda a: (a.name[0], len(a.name), a.name)))


_TOYS = tuple(_toy_studies())
_MEMBERSHIP = _in_order(*_TOYS, *_text_figures(), *_text_tables())
_SHORTCUT = tuple(_shortcuts())
_TRACING = Artefact("figures/tracing", "tracing:figure", needs.tracing)
_GRID = Artefact("tables/grid", "attack_tables:grid", needs.attacks(Axes()))

_BEYOND, _CALIBRATED = tuple(_beyond()), tuple(_calibrated())
_ALL = (*_MEMBERSHIP, _TRACING, _GRID, *_SHORTCUT, *_BEYOND)

ARTEFACTS = {artefact.name: artefact for artefact in (*_ALL, *_CALIBRATED)}
_DEMO = ("figures/fig2", "tables/table1", "tables/table2", "figures/shortcut/fig2")
GROUPS = {
    "all": _ALL,
    "membership": _MEMBERSHIP,
    "shortcut": _SHORTCUT,
    "theory": (*_TOYS, _TRACING),
    "beyond": _BEYOND,
    "calibrated": _CALIBRATED,  # not in `all`, as its reference models multiply the cost
    "demo": tuple(ARTEFACTS[name] for name in _DEMO),
}
