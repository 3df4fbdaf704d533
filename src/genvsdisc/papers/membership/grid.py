"""The models, attacks and simulations that the membership paper's figures and tables need.

`wanted` is the part of the grid that the paper uses. `select` narrows it to what the scale has and
the user asks for.
"""

from collections.abc import Sequence

from genvsdisc.config.axes import Axes
from genvsdisc.data.catalogue import INSTALLED
from genvsdisc.errors import Unavailable
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.papers import departures
from genvsdisc.papers.inputs import Inputs, Planner, attack_results, study_graphs
from genvsdisc.papers.membership.specs import (
    DivergenceSpec,
    LdaSpec,
    LemmaSpec,
    StatisticsSpec,
    ThresholdSpec,
    TimingSpec,
)
from genvsdisc.pipeline.planning.cost import vocabulary_size
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.results import AggregateSpec, Cell, Departure, Mitigation
from genvsdisc.store.specs.training import LatencySpec


def demo(graph: Graph) -> Inputs:
    settings = graph.settings
    grid = settings.grid.model_copy(update=settings.demo.given)
    return attack_results(settings.demo)(Graph(settings.model_copy(update={"grid": grid})))


def survey(graph: Graph) -> Inputs:
    chosen = graph.settings.survey
    wanted = chosen.model_copy(update={"sizes": chosen.sizes or ("large",)})
    return attack_results(wanted)(graph.survey)


def without_early_stopping(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        axes, epochs = select(graph.settings, wanted), graph.settings.studies.fixed_epochs
        return Inputs(
            [graph.aggregate(axes, fixed_epochs=epochs)], departures.of_models(graph, wanted)
        )

    return plan


def mitigated(wanted: Axes, kind: str) -> Planner:
    """Plans the attacks at each level of one mitigation. `kind` is a field of `Mitigation`.
    The levels of clipping start with the unclipped model, for comparison."""

    def plan(graph: Graph) -> Inputs:
        axes, studies = select(graph.settings, wanted), graph.settings.studies
        levels: dict[str, Sequence[float | None]] = {
            "clip": (None, *sorted(studies.clips)),
            "temperature": sorted(studies.temperatures),
            "queries": sorted(studies.queries),
        }
        mitigations = [Mitigation.model_validate({kind: level}) for level in levels[kind]]
        distinct = dict.fromkeys(mitigations)
        nodes = [graph.aggregate(axes, mitigation=mitigation) for mitigation in distinct]
        return Inputs(nodes, departures.of_models(graph, wanted))

    return plan


def pretrained(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        results, found = dict[Cell, Node](), []
        for own in study_graphs(graph, "pretrained"):
            chosen = cells(select(own.settings, Axes()), suite="strongest")
            results |= {cell: own.attack(cell) for cell in chosen}
            found += departures.of_study(own, "pretrained", wanted)
        names = {
            cell.size: dict(graph.settings.models[cell.size].pretrained or ()) for cell in results
        }
        node = graph.over(AggregateSpec(cells=tuple(results)), results.values())
        return Inputs([node], list(dict.fromkeys(found)), {"checkpoints": names})

    return plan


def with_strongest_clipping(clipping: Axes) -> Planner:
    """Plans the attacks on the whole grid, and under the strongest clipping on the given part."""

    def plan(graph: Graph) -> Inputs:
        strongest = Mitigation(clip=max(graph.settings.studies.clips))
        clipped = graph.aggregate(select(graph.settings, clipping), mitigation=strongest)
        whole = attack_results(Axes())(graph)
        return Inputs([*whole.nodes, clipped], whole.departures)

    return plan


def divergence(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        settings = graph.settings
        generative = [name for name, info in PARADIGMS.items() if info.likelihood_scoring]
        selected = cells(select(settings, wanted))
        chosen = tuple(cell for cell in selected if cell.paradigm in generative)
        if not chosen:
            raise Unavailable(f"It needs likelihoods: paradigms={','.join(generative)}")
        bins, likelihood = settings.studies.divergence_bins, settings.attack.likelihood
        spec = DivergenceSpec(cells=chosen, bins=bins, likelihood=likelihood)
        return Inputs(
            [graph.over(spec, map(graph.logits, chosen))], departures.of_models(graph, wanted)
        )

    return plan


def training_time(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        chosen = cells(select(graph.settings, wanted))
        node = graph.over(TimingSpec(cells=chosen), map(graph.logits, chosen))
        return Inputs([node], departures.of_models(graph, wanted))

    return plan


def latency(wanted: Axes) -> Planner:
    def plan(graph: Graph) -> Inputs:
        settings, nodes = graph.settings, []
        axes = select(settings, wanted)
        for size in axes.sizes:
            for name in axes.paradigms:
                spec = LatencySpec(
                    paradigm=name,
                    paradigm_version=PARADIGMS[name].version,
                    size=size,
                    architecture=settings.models[size].for_paradigm(name),
                    recipe=settings.training[name],
                    words=vocabulary_size(settings, name, size),
                    batch=settings.studies.latency,
                    noise_draws=settings.draws_for(name),
                )
                nodes.append(Node.of(spec, f"{name}-{size}"))
        return Inputs(nodes, departures.of_models(graph, wanted, trained=False))

    return plan


def dataset_statistics(graph: Graph) -> Inputs:
    settings = graph.settings
    tokenizer, installed = settings.tokenizers.bert, settings.source == "installed"
    datasets = settings.subset.datasets or (INSTALLED if installed else settings.grid.datasets)
    nodes = [
        Node.of(StatisticsSpec(), name, data=graph.data(name), tokens=graph.tokens(name, tokenizer))
        for name in datasets
    ]
    found = departures.of_scale(settings)
    if settings.subset.datasets:
        found.append(Departure(kind="subset", text=f"Subset: datasets={', '.join(datasets)}."))
    if installed:
        found.append(Departure(kind="data", text="The installed data has training splits only."))
    else:
        found += departures.of_sources(graph, datasets)
    name = f"a fitted BPE of {tokenizer:,} words" if isinstance(tokenizer, int) else tokenizer
    return Inputs(nodes, found, {"tokenizer": name})


def _simulation_seeds(graph: Graph) -> tuple[int, ...]:
    return graph.settings.seeds_for(graph.settings.theory)


def lda(*, every_prior: bool = False, contaminated: bool = False) -> Planner:
    def plan(graph: Graph) -> Inputs:
        study, nodes = graph.settings.theory.lda, []
        priors = study.priors if every_prior else study.priors[:1]
        for prior in priors:
            spec = LdaSpec(
                toy=study.toy,
                d=study.d,
                n_train=study.n_train,
                mu=study.mu,
                prior=prior,
                contamination=study.contamination if contaminated else 0,
                seeds=_simulation_seeds(graph),
            )
            nodes.append(Node.of(spec, f"lda-prior{prior}-contamination{spec.contamination}"))
        return Inputs(nodes, departures.of_theory(graph.settings))

    return plan


def lda_thresholds(graph: Graph) -> Inputs:
    study = graph.settings.theory.lda
    spec = ThresholdSpec(toy=study.toy, example=study.example, seed=_simulation_seeds(graph)[0])
    return Inputs([Node.of(spec, "thresholds")], departures.of_theory(graph.settings))


def lemmas(graph: Graph) -> Inputs:
    spec = LemmaSpec(trials=graph.settings.theory.tracing.trials, seeds=_simulation_seeds(graph))
    return Inputs([Node.of(spec, "lemmas")], departures.of_theory(graph.settings))


def lda_parameters(graph: Graph) -> Inputs:
    study = graph.settings.theory.lda.model_dump(mode="json")
    return Inputs(
        [],
        departures.of_theory(graph.settings),
        {"study": study, "seeds": _simulation_seeds(graph)},
    )
