"""The models and attacks that an audit is made from.

Where a budget shrinks, the rule rests on the data's size, length and classes alone, and a note for
the page states it.
"""

import pkgutil
from dataclasses import dataclass, field
from pathlib import Path

from genvsdisc.attacks.registry import in_suite, versions
from genvsdisc.audit import private
from genvsdisc.audit.candidates import CANDIDATES
from genvsdisc.audit.specs import AuditSpec, BaselineSpec, DetailsSpec, Entry, ExamineSpec
from genvsdisc.config.axes import Axes
from genvsdisc.data.catalogue import OWN
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.cost import Workload
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.pipeline.planning.sources import described, source_of
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.base import TrainingSize
from genvsdisc.store.specs.data import FileSource, OwnGroups
from genvsdisc.store.specs.results import Cell
from genvsdisc.store.specs.training import DEFAULT_RECIPE

# For the paradigms that take a pass for each class: rows × classes, and the fewest rows.
ATTACKED_PASSES, LEAST_ATTACKED = 40_000, 400
VALIDATION_PASSES, LEAST_VALIDATION = 10_000, 100
MOST_CELLS = 400  # values × classes, for a model to be fitted for its worst group
LEAST_TRAINED = 4
SIZES = ("large",)  # unless the user names one
LEAST_EPOCHS = 2  # a model takes no more rows than its steps cover this often


def named(model: str) -> str:
    """A folder goes by its own name, since a page or a card may be passed on."""
    return Path(model).resolve().name if Path(model).is_dir() else model


@dataclass
class Plan:
    dataset: str
    source: FileSource
    fetch: bool  # pretrained models are downloaded now, or left out if they cannot be
    encoder: str | None = None  # its hub id or its folder
    entries: list[Entry] = field(default_factory=list)
    upstream: dict[str, Node] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(
        self, graph: Graph, name: str, scoring: str, cell: Cell, logits: Node, base: str | None
    ) -> None:
        settings, data = graph.settings.attack, graph.data(self.dataset)
        if name in CANDIDATES and (likelihood := CANDIDATES[name].likelihood):
            settings = settings.model_copy(update={"likelihood": likelihood})
        parts = {"model": logits}  # the two share a folder, unless the model was trained apart
        if "model" in logits.upstream:
            parts = dict(logits.upstream)
            calibrated = logits.spec.model_copy(update={"calibrated": settings.likelihood})
            logits = Node.of(calibrated, logits.name, **logits.upstream)
        is_generative = name not in CANDIDATES and PARADIGMS[cell.paradigm].head_share > 0
        public = graph.public(logits) if is_generative else {}
        attacks = in_suite("grid", "channels") + (in_suite("public") if public else [])
        spec = ExamineSpec(settings=settings, scoring=scoring, attack_versions=versions(attacks))
        wider = isinstance(logits.spec, BaselineSpec) and logits.spec.with_validation
        blind = graph.blind(data, cell.n_train, cell.seed, wider)
        nodes = {"exam": Node.of(spec, logits.name, logits=logits, blind=blind, **public)}
        nodes |= {"logits": logits, "data": data}
        self.upstream |= {f"{role}{len(self.entries)}": node for role, node in nodes.items()}
        stored = {role: node.folder for role, node in parts.items()}
        base = base and named(base)
        entry = Entry(name=name, scoring=scoring, seed=cell.seed, base=base, stored=stored)
        self.entries.append(entry)


def _axes(graph: Graph) -> Axes:
    settings = graph.settings
    wanted = Axes(sizes=SIZES, seeds=settings.grid.seeds[:1], recipe=(DEFAULT_RECIPE,))
    names = settings.subset.datasets or tuple(settings.own_datasets)
    n_train = settings.subset.n_train or ("full",)
    axes = select(settings, wanted).model_copy(update={"datasets": names, "n_train": n_train})
    single = {len(names), len(axes.sizes), len(n_train), len(axes.recipe)} == {1}
    if not (single and names[0] in settings.own_datasets):
        raise UserError(
            "An audit is of one data set under `own_datasets`, one size, one n_train and one "
            "recipe. Name them in --config, or give your file to `genvsdisc audit`."
        )
    if n_train[0] != "full" and n_train[0] < LEAST_TRAINED:
        raise UserError(f"An audit needs {LEAST_TRAINED} training rows or more. Raise n_train.")
    # A private recipe counts epochs and not steps, and takes as many rows as the usual one.
    budgeted = DEFAULT_RECIPE if settings.audit.epsilon else axes.recipe[0]
    recipes = [graph.recipe(name, budgeted, axes.sizes[0]) for name in axes.paradigms]
    most = min((r.steps * r.batch_size // LEAST_EPOCHS for r in recipes if r.steps), default=0)
    return axes.model_copy(update={"n_train": (at_most(most, graph, cells(axes)[0]),)})


def at_most(most: int, graph: Graph, cell: Cell) -> TrainingSize:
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
    if axes.recipe[0] != DEFAULT_RECIPE and not settings.audit.epsilon:
        plan.notes.append(f"They are trained with the recipe '{axes.recipe[0]}'.")
    if (groups := max(Workload.of(graph.model(cell)).groups for cell in cells(axes))) > 1:
        classes *= groups
        plan.notes.append(
            f"AR reads a text once for each class and each of {groups} groups, so below, each such "
            "pair counts as a class. The model and its export hold the names of the groups."
        )
    validated = max(LEAST_VALIDATION, VALIDATION_PASSES // classes)
    attacked = max(LEAST_ATTACKED, ATTACKED_PASSES // classes)
    load, sampled = Workload.of(graph.model(cells(axes)[0])), False
    if validated < load.validation:
        fewer = {
            name: recipe.model_copy(update={"validation_rows": validated})
            for name, recipe in settings.training.items()
            if PARADIGMS[name].pass_per_class and "validation_rows" not in recipe.model_fields_set
        }
        graph = Graph(settings.model_copy(update={"training": settings.training | fewer}))
    for cell in cells(axes):
        info, logits = PARADIGMS[cell.paradigm], graph.logits(cell)
        slow = info.pass_per_class and attacked < load.members and settings.scale != "paper"
        if slow:
            spec, sampled = logits.spec.model_copy(update={"most_members": attacked}), True
            logits = Node.of(spec, logits.name, **logits.upstream)
        base = str(settings.tokenizer_for(cell.paradigm, cell.size)[1]) if size.pretrained else None
        for scoring in info.scoring_names:
            plan.add(graph, scoring, scoring, cell, logits, base)
    if sampled or graph.settings is not settings:
        plan.notes.append(
            f"A model that reads a text once for each class is attacked on at most {attacked:,} "
            f"random training rows ({ATTACKED_PASSES:,} ÷ classes, but at least {LEAST_ATTACKED}), "
            f"and validated on at most {validated:,} ({VALIDATION_PASSES:,} ÷ classes)."
        )


def _add_candidates(plan: Plan, graph: Graph, axes: Axes, groups: OwnGroups | None) -> None:
    # They need no rows for a tokenizer, so they train on those too. The rows that are held out
    # are carved first, and stay the same.
    roles = graph.settings.roles.model_copy(update={"tokenizer": 0, "population": 0})
    graph = Graph(graph.settings.model_copy(update={"roles": roles}))
    is_private = bool(graph.settings.audit.epsilon)
    if groups and is_private:
        plan.warnings.append(
            "No private model is fitted for its worst group, since epsilon would have to cover "
            "the groups' sizes. The groups are only measured."
        )
    elif groups and groups.count * plan.source.classes > MOST_CELLS:
        plan.warnings.append(
            f"No model is fitted for its worst group: {groups.count} values in "
            f"{plan.source.classes} classes make over {MOST_CELLS} groups. Merge values, or name "
            "fewer columns with --group."
        )
        groups = None
    pkgutil.resolve_name(f"{__package__}.encoder:choose")(plan, graph, axes)
    for name, candidate in CANDIDATES.items():
        if (candidate.private or not is_private) and (groups or not candidate.for_groups):
            pkgutil.resolve_name(f"{__package__}.{candidate.plan}")(plan, name, graph, axes)


def audit_node(graph: Graph, *, fetch: bool = True) -> Node:
    # An audit scores no further rows of rare groups, and no epsilon would cover their choice.
    changes: dict[str, int | None] = {"per_group": 0}
    if graph.settings.own_datasets[_axes(graph).datasets[0]].test:  # all of it tests every model
        changes |= {"population": 0, "max_nonmembers": None}
    roles, subset = graph.settings.roles.model_copy(update=changes), graph.settings.subset
    graph = Graph(graph.settings.model_copy(update={"roles": roles}))
    if graph.settings.audit.epsilon:
        size = select(graph.settings, Axes(sizes=SIZES)).sizes[0]
        graph = Graph(private.settings_for(graph.settings, size))
    settings, axes = graph.settings, _axes(graph)
    own = settings.own_datasets[axes.datasets[0]]
    about = described(own)
    source = source_of(axes.datasets[0], settings)
    assert isinstance(source, FileSource)
    plan = Plan(axes.datasets[0], source, fetch, warnings=list(about.warnings))
    if source.keeps_repeats:
        plan.notes.append(
            "Repeated texts are trained on, so that no row decides another's role. They are "
            "likelier to be members for that alone, and so are left out of the attacks."
        )
    if subset.paradigms:
        _add_paradigms(plan, graph, axes)
    elif subset.sizes or subset.recipe:
        plan.warnings.append(
            "A size or a recipe is for the five paradigms, and none was trained. Name those that "
            "you want, as with --config paradigms=disc,ar."
        )
    _add_candidates(plan, graph, axes, about.groups)
    if not plan.entries:  # the audit is private, and has no encoder
        _add_paradigms(plan, graph, axes.model_copy(update={"paradigms": ("disc",)}))
    models = (subset.paradigms and settings.models[axes.sizes[0]].pretrained) or ()
    spec = AuditSpec(
        entries=tuple(plan.entries),
        notes=tuple(plan.notes),
        scale=settings.scale,
        show_text=settings.show_text,
        source=own.hub or Path(own.name).name,
        digest=about.source.digest,
        warnings=tuple(plan.warnings),
        grouped=bool(about.groups),
        tested=bool(own.test),
        epsilon=settings.audit.epsilon,
        command=private.command(own, list(dict.fromkeys(name for _, name in models))),
    )
    # Ids and groups are in a folder of their own, so that a new --group trains nothing.
    details = DetailsSpec(digests=(about.source.digest, about.details_digest))
    return Node.of(
        spec, f"{OWN}-audit", details=Node.of(details, f"{OWN}-details"), **plan.upstream
    )
