"""The models and attacks that an audit is made from.

Where a budget shrinks, the rule rests on the data's size, length and classes alone, and a note for
the page states it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from genvsdisc.attacks.registry import in_suite, run_with, versions
from genvsdisc.audit import encoder, private
from genvsdisc.audit.encoder import LEAST_EPOCHS
from genvsdisc.audit.names import BASELINES, PRETRAINED
from genvsdisc.audit.specs import AuditSpec, BaselineSpec, DetailsSpec, Entry, ExamineSpec
from genvsdisc.config.axes import Axes
from genvsdisc.config.settings import Settings
from genvsdisc.data import hub
from genvsdisc.data.catalogue import OWN
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.cost import Workload
from genvsdisc.pipeline.planning.graph import Graph, cells, select
from genvsdisc.pipeline.planning.sources import described, source_of
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.base import TrainingSize
from genvsdisc.store.specs.data import FileSource
from genvsdisc.store.specs.results import Cell
from genvsdisc.store.specs.training import DEFAULT_RECIPE

# For the paradigms that take a pass for each class: rows × classes, and the fewest rows.
ATTACKED_PASSES, LEAST_ATTACKED = 40_000, 400
VALIDATION_PASSES, LEAST_VALIDATION = 10_000, 100
BASELINE_ROWS = 100_000


@dataclass
class Plan:
    dataset: str
    source: FileSource
    entries: list[Entry] = field(default_factory=list)
    upstream: dict[str, Node] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, graph: Graph, name: str, scoring: str, cell: Cell, logits: Node) -> None:
        settings, data = graph.settings.attack, graph.data(self.dataset)
        if name == "naive_bayes":  # its usual probabilities come from the sum
            settings = settings.model_copy(update={"likelihood": "sum"})
        if name not in BASELINES:
            calibrated = logits.spec.model_copy(update={"calibrated": settings.likelihood})
            logits = Node.of(calibrated, logits.name, **logits.upstream)
        public = graph.public(logits)
        attacks = versions(run_with("strongest") if public else in_suite("grid", "channels"))
        spec = ExamineSpec(settings=settings, scoring=scoring, attack_versions=attacks)
        blind = graph.blind(data, cell.n_train, cell.seed)
        nodes = {"exam": Node.of(spec, logits.name, logits=logits, blind=blind, **public)}
        nodes |= {"logits": logits, "data": data}
        self.upstream |= {f"{role}{len(self.entries)}": node for role, node in nodes.items()}
        parts = {"model": logits} if name in BASELINES else logits.upstream
        stored = {role: node.folder for role, node in parts.items()}
        self.entries.append(Entry(name=name, scoring=scoring, seed=cell.seed, stored=stored))


def _axes(graph: Graph) -> Axes:
    settings = graph.settings
    wanted = Axes(sizes=("large",), seeds=settings.grid.seeds[:1], recipe=(DEFAULT_RECIPE,))
    names = settings.subset.datasets or tuple(settings.own_datasets)
    n_train = settings.subset.n_train or ("full",)
    axes = select(settings, wanted).model_copy(update={"datasets": names, "n_train": n_train})
    single = {len(names), len(axes.sizes), len(n_train), len(axes.recipe)} == {1}
    if not (single and names[0] in settings.own_datasets):
        raise UserError(
            "An audit is of one data set under `own_datasets`, one size, one n_train and one "
            "recipe. Name them in --config, or give your file to `genvsdisc audit`."
        )
    # A private recipe counts epochs and not steps, and takes as many rows as the usual one.
    budgeted = DEFAULT_RECIPE if settings.audit.epsilon else axes.recipe[0]
    recipes = [graph.recipe(name, budgeted) for name in axes.paradigms]
    most = min((r.steps * r.batch_size // LEAST_EPOCHS for r in recipes if r.steps), default=0)
    return axes.model_copy(update={"n_train": (_at_most(most, graph, cells(axes)[0]),)})


def _at_most(most: int, graph: Graph, cell: Cell) -> TrainingSize:
    """The rows to train on: those that the user asked for, or else all, up to `most` if not 0."""
    if graph.settings.subset.n_train:
        return graph.settings.subset.n_train[0]
    everything = graph.model(cell.model_copy(update={"n_train": "full"}))
    return most if 0 < most < Workload.of(everything).members else "full"


def _add_paradigms(plan: Plan, graph: Graph, axes: Axes) -> None:
    settings, classes = graph.settings, plan.source.classes
    size = settings.models[axes.sizes[0]]
    origin = "pretrained" if size.pretrained else "trained from scratch"
    listed = ", ".join(PARADIGMS[name].scorings[0].look.label for name in axes.paradigms)
    rows = (
        f"They leave up to {settings.roles.tokenizer:,} rows to their tokenizer and "
        f"{settings.roles.population:,} to calibrated attacks, and take no more of the rest than "
        f"their steps can cover {LEAST_EPOCHS} times. The other models set no such rows aside."
    )
    if settings.audit.epsilon:
        rows = "Their tokenizer is public, so they set no rows aside for it."
    plan.notes.append(
        f"{listed}: {size.layers} × {size.width} (layers × width), {origin}, at {settings.scale} "
        f"scale. {rows}"
    )
    validated = max(LEAST_VALIDATION, VALIDATION_PASSES // classes)
    attacked = max(LEAST_ATTACKED, ATTACKED_PASSES // classes)
    load, sampled = Workload.of(graph.model(cells(axes)[0])), False
    if validated < load.validation and settings.defaults > 1:  # 1 must find its stored models
        fewer = {
            name: recipe.model_copy(update={"validation_rows": recipe.validation_rows or validated})
            for name, recipe in settings.training.items()
            if PARADIGMS[name].pass_per_class
        }
        graph = Graph(settings.model_copy(update={"training": settings.training | fewer}))
    for cell in cells(axes):
        info, logits = PARADIGMS[cell.paradigm], graph.logits(cell)
        slow = info.pass_per_class and attacked < load.members and settings.scale != "paper"
        if slow:
            spec, sampled = logits.spec.model_copy(update={"most_members": attacked}), True
            logits = Node.of(spec, logits.name, **logits.upstream)
        for scoring in info.scoring_names:
            plan.add(graph, scoring, scoring, cell, logits)
    if sampled or graph.settings is not settings:
        plan.notes.append(
            f"A model that reads a text once for each class is attacked on at most {attacked:,} "
            f"random training rows ({ATTACKED_PASSES:,} ÷ classes, but at least {LEAST_ATTACKED}), "
            f"and validated on at most {validated:,} ({VALIDATION_PASSES:,} ÷ classes)."
        )


def _add_encoder(plan: Plan, settings: Settings, axes: Axes, *, fetch: bool) -> None:
    if not (model := encoder.chosen(settings, axes.sizes[0])):
        return
    budget = (encoder.private if settings.audit.epsilon else encoder.usual)(settings, plan.source)
    graph = Graph(encoder.settings_for(settings, model, budget.recipe))
    first = Cell(dataset=plan.dataset, paradigm="disc", size=PRETRAINED, n_train="full", seed=0)
    n_train = _at_most(budget.most_rows, graph, first)
    chosen = [first.model_copy(update={"n_train": n_train, "seed": seed}) for seed in axes.seeds]
    stored = all(Store(settings.results).has(graph.model(cell).folder) for cell in chosen)
    if fetch and not stored and not Path(model).is_dir():
        try:
            hub.weight_files(model), hub.download(model, "tokenizer.json")
        except UserError:
            plan.warnings.append(
                f"The pretrained encoder {model} could not be fetched, so the audit went on "
                "without it. It is often the most accurate model. Check the connection, and that "
                "it has safetensors weights."
            )
            return
    for cell in chosen:
        plan.add(graph, PRETRAINED, "disc", cell, graph.logits(cell))
    plan.notes.append(f"Pretrained: {Path(model).name}, {budget.rule}")


def _baselines(graph: Graph, axes: Axes) -> Iterator[tuple[str, Cell, Node]]:
    cell = cells(axes)[0]
    cell = cell.model_copy(update={"n_train": _at_most(BASELINE_ROWS, graph, cell)})
    for kind in BASELINES:
        spec = BaselineSpec(kind=kind, n_train=cell.n_train, seed=cell.seed)
        name = f"{OWN}-{kind}-linear-n{cell.n_train}-seed{cell.seed}"
        yield kind, cell, Node.of(spec, name, data=graph.data(cell.dataset))


def audit_node(graph: Graph, *, fetch: bool = True) -> Node:
    """With `fetch`, the pretrained encoder is downloaded now, or left out if it cannot be."""
    if graph.settings.audit.epsilon:
        graph = Graph(private.settings_for(graph.settings))
    settings, axes = graph.settings, _axes(graph)
    own = settings.own_datasets[axes.datasets[0]]
    about = described(own)
    source = source_of(axes.datasets[0], settings)
    assert isinstance(source, FileSource)
    plan = Plan(axes.datasets[0], source, warnings=list(about.warnings))
    if own.groups and any(graph.recipe(p, axes.recipe[0]).needs_groups for p in axes.paradigms):
        plan.warnings.append(
            f"In training, the recipe '{axes.recipe[0]}' takes the classes as its groups. The "
            "columns of --group are used only to test the models."
        )
    if source.keeps_repeats:
        plan.notes.append(
            "Repeated texts are trained on, so that no row decides another's role. They are "
            "likelier to be members for that alone, and so are left out of the attacks."
        )
    _add_paradigms(plan, graph, axes)
    # The others need no rows for a tokenizer, so they train on those too. The rows that are held
    # out are carved first, and stay the same.
    roles = settings.roles.model_copy(update={"tokenizer": 0, "population": 0})
    wider = Graph(settings.model_copy(update={"roles": roles}))
    if not settings.audit.epsilon:  # the baselines have no private form
        for kind, cell, node in _baselines(wider, axes):
            plan.add(wider, kind, kind, cell, node)
    _add_encoder(plan, wider.settings, axes, fetch=fetch)
    models = settings.models[axes.sizes[0]].pretrained or ()
    spec = AuditSpec(
        entries=tuple(plan.entries),
        notes=tuple(plan.notes),
        scale=settings.scale,
        show_text=settings.show_text,
        source=own.hub or Path(own.name).name,
        digest=about.source.digest,
        warnings=tuple(plan.warnings),
        epsilon=settings.audit.epsilon,
        command=private.command(own, list(dict.fromkeys(name for _, name in models))),
    )
    # Ids and groups are in a folder of their own, so that a new --group trains nothing.
    details = DetailsSpec(digests=(about.source.digest, about.details_digest))
    return Node.of(
        spec, f"{OWN}-audit", details=Node.of(details, f"{OWN}-details"), **plan.upstream
    )
