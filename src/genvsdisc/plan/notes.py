"""What an artefact must say on its face, so that it never passes for the paper's result."""

from collections.abc import Iterable

from genvsdisc.plan.grid import Graph, select
from genvsdisc.plan.nodes import digest
from genvsdisc.plan.settings import AXES, Axes, Settings
from genvsdisc.plan.specs import DataSpec, Recipe

# `protocol_digest` of the paper scale as it is shipped.
PAPER_PROTOCOL = "bf8d4c05a4356a5f"

SOURCES = {
    "generated": "Generated text stands in for the named data sets.",
    "installed": "Held-out rows are carved from the published training split.",
    "local": "Data from local files.",
}
PROTOCOL = ("roles", "tokenizers", "max_length", "models", "training", "precision", "noise_draws")


def protocol_digest(settings: Settings) -> str:
    chosen = {*PROTOCOL, "grid", "attack"}
    return digest(settings.model_dump(mode="json", include=chosen, exclude_defaults=True))


def notes(graph: Graph, wanted: Axes) -> tuple[str, ...]:
    settings = graph.settings
    axes, whole = select(settings, wanted), select(settings, wanted, subset=False)
    lines = []
    if settings.scale != "paper":
        shapes = [settings.models[size] for size in axes.sizes]
        models = ", ".join(f"{shape.layers} × {shape.width}" for shape in shapes)
        lines.append(
            f"{settings.scale.capitalize()} scale, not the paper's result: "
            f"stand-in models of {models} (layers × width)."
        )
    elif protocol_digest(settings) != PAPER_PROTOCOL:
        budgets = "; ".join(f"{name} {_budget(settings.training[name])}" for name in axes.paradigms)
        lines.append(f"Paper scale with changed settings, not the paper's result ({budgets}).")
    if settings.tune:
        lines.append("Learning rate and batch size are tuned on validation rows.")
    weights = {name: settings.training[name].label_weight for name in axes.paradigms}
    if heavier := [f"{weight:g} for {name}" for name, weight in weights.items() if weight != 1]:
        lines.append(f"The label's weight in the loss, 1 in the paper, is {_commas(heavier)}.")
    changed = [axis for axis in AXES if set(getattr(axes, axis)) != set(getattr(whole, axis))]
    if changed:
        values = "; ".join(f"{axis}={_commas(getattr(axes, axis))}" for axis in changed)
        lines.append(f"Subset{' at paper scale' if settings.scale == 'paper' else ''}: {values}.")
    specs = [graph.data(dataset).spec for dataset in axes.datasets]
    kinds = {spec.source.kind for spec in specs if isinstance(spec, DataSpec)}
    return (*lines, *(text for kind, text in SOURCES.items() if kind in kinds))


def _commas(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def _budget(recipe: Recipe) -> str:
    limits = {"epochs": recipe.epochs, "steps": recipe.steps}
    return "at most " + " or ".join(f"{count:,} {unit}" for unit, count in limits.items() if count)
