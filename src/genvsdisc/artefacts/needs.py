"""What each kind of artefact is drawn from. Every node named here stores a results.parquet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from genvsdisc.errors import Unavailable
from genvsdisc.plan.catalogue import INSTALLED
from genvsdisc.plan.cost import words
from genvsdisc.plan.grid import Graph, cells, select
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.notes import notes, source_notes, theory_notes
from genvsdisc.plan.paradigms import PARADIGMS, WITH_LIKELIHOODS
from genvsdisc.plan.settings import Axes
from genvsdisc.plan.specs import Mitigation
from genvsdisc.plan.studies import (
    DivergenceSpec,
    LatencySpec,
    LdaSpec,
    StatisticsSpec,
    ThresholdSpec,
    TimingSpec,
    TracingSpec,
)


@dataclass(frozen=True)
class Needs:
    nodes: Sequence[Node]
    notes: Sequence[str]
    parameters: dict[str, Any] = field(default_factory=dict)


Planner = Callable[[Graph], Needs]


def attacks(wants: Axes) -> Planner:
    return lambda graph: Needs(
        [graph.aggregate(select(graph.settings, wants))], notes(graph, wants)
    )


def without_early_stopping(wants: Axes) -> Planner:
    def plan(graph: Graph) -> Needs:
        axes, epochs = select(graph.settings, wants), graph.settings.studies.fixed_epochs
        return Needs([graph.aggregate(axes, fixed_epochs=epochs)], notes(graph, wants))

    return plan


def mitigated(wants: Axes, kind: str) -> Planner:
    """`kind` is a field of `Mitigation`. Clipping is shown beside the plain model."""

    def plan(graph: Graph) -> Needs:
        axes, studies = select(graph.settings, wants), graph.settings.studies
        values: dict[str, Sequence[float | None]] = {
            "clip": (None, *sorted(studies.clips)),
            "temperature": sorted(studies.temperatures),
            "queries": sorted(studies.queries),
        }
        mitigations = dict.fromkeys(Mitigation.model_validate({kind: v}) for v in values[kind])
        return Needs(
            [graph.aggregate(axes, mitigation=m) for m in mitigations], notes(graph, wants)
        )

    return plan


def pretrained(wants: Axes) -> Planner:
    def plan(graph: Graph) -> Needs:
        settings = graph.settings
        if "pretrained" not in settings.models and not settings.subset.sizes:
            raise Unavailable(
                "Pretrained models need the hub and the paper's recipe. Run: genvsdisc run "
                "tables/table21.md --config scale=paper n_train=128 seeds=0"
            )
        return attacks(wants)(graph)

    return plan


def evidence(clipping: Axes) -> Planner:
    """The whole grid, and the strongest clipping on its own cells."""

    def plan(graph: Graph) -> Needs:
        strongest = Mitigation(clip=max(graph.settings.studies.clips))
        clipped = graph.aggregate(select(graph.settings, clipping), mitigation=strongest)
        whole = attacks(Axes())(graph)
        return Needs([*whole.nodes, clipped], whole.notes)

    return plan


def divergence(wants: Axes) -> Planner:
    def plan(graph: Graph) -> Needs:
        settings = graph.settings
        chosen = tuple(c for c in cells(select(settings, wants)) if c.paradigm in WITH_LIKELIHOODS)
        if not chosen:
            raise Unavailable(f"It needs likelihoods: paradigms={','.join(WITH_LIKELIHOODS)}")
        bins, likelihood = settings.studies.divergence_bins, settings.attack.likelihood
        spec = DivergenceSpec(cells=chosen, bins=bins, likelihood=likelihood)
        return Needs([graph.over(spec, map(graph.logits, chosen))], notes(graph, wants))

    return plan


def timing(wants: Axes) -> Planner:
    def plan(graph: Graph) -> Needs:
        chosen = cells(select(graph.settings, wants))
        node = graph.over(TimingSpec(cells=chosen), map(graph.logits, chosen))
        return Needs([node], notes(graph, wants))

    return plan


def latency(wants: Axes) -> Planner:
    def plan(graph: Graph) -> Needs:
        settings, nodes = graph.settings, []
        axes = select(settings, wants)
        for size in axes.sizes:
            for name in axes.paradigms:
                spec = LatencySpec(
                    paradigm=name,
                    paradigm_version=PARADIGMS[name].version,
                    size=size,
                    architecture=settings.models[size].for_paradigm(name),
                    recipe=settings.training[name],
                    words=words(settings, name, size),
                    batch=settings.studies.latency,
                    noise_draws=settings.draws_for(name),
                )
                nodes.append(Node.of(spec, f"{name}-{size}"))
        return Needs(nodes, notes(graph, wants, trained=False))

    return plan


def statistics(graph: Graph) -> Needs:
    settings = graph.settings
    tokenizer, installed = settings.tokenizers.bert, settings.source == "installed"
    datasets = settings.subset.datasets or (INSTALLED if installed else settings.grid.datasets)
    nodes = [
        Node.of(StatisticsSpec(), name, data=graph.data(name), tokens=graph.tokens(name, tokenizer))
        for name in datasets
    ]
    warnings = [f"Subset: datasets={', '.join(datasets)}."] * bool(settings.subset.datasets)
    if settings.scale != "paper":
        warnings.insert(0, f"{settings.scale.capitalize()} scale, not the paper's result.")
    if installed:
        warnings.append("The installed data has training splits only.")
    else:
        warnings += source_notes(graph, datasets)
    name = f"a fitted BPE of {tokenizer:,} words" if isinstance(tokenizer, int) else tokenizer
    return Needs(nodes, warnings, {"tokenizer": name})


def _seeds(graph: Graph) -> tuple[int, ...]:
    return graph.settings.seeds_for(graph.settings.theory)


def lda(*, every_prior: bool = False, contaminated: bool = False) -> Planner:
    def plan(graph: Graph) -> Needs:
        study, nodes = graph.settings.theory.lda, []
        for prior in study.priors if every_prior else study.priors[:1]:
            spec = LdaSpec(
                toy=study.toy,
                d=study.d,
                n_train=study.n_train,
                mu=study.mu,
                prior=prior,
                contamination=study.contamination if contaminated else 0,
                seeds=_seeds(graph),
            )
            nodes.append(Node.of(spec, f"lda-prior{prior}-contamination{spec.contamination}"))
        return Needs(nodes, theory_notes(graph.settings))

    return plan


def thresholds(graph: Graph) -> Needs:
    study = graph.settings.theory.lda
    spec = ThresholdSpec(toy=study.toy, example=study.example, seed=_seeds(graph)[0])
    return Needs([Node.of(spec, "thresholds")], theory_notes(graph.settings))


def toy_parameters(graph: Graph) -> Needs:
    study = graph.settings.theory.lda.model_dump(mode="json")
    return Needs([], theory_notes(graph.settings), {"study": study, "seeds": _seeds(graph)})


def tracing(graph: Graph) -> Needs:
    spec = TracingSpec(study=graph.settings.theory.tracing, seeds=_seeds(graph))
    return Needs([Node.of(spec, "tracing")], theory_notes(graph.settings))
