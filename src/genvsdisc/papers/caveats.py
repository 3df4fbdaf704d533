"""Caveats: the sentences on a figure or table that say how this run differs from the paper's.

They are part of a drawing's key, so a change of wording has it drawn again.
"""

from collections.abc import Iterable

from genvsdisc.config.settings import AXES, Axes, Settings
from genvsdisc.config.shortcut import Toys
from genvsdisc.config.studies import Theory
from genvsdisc.data.catalogue import title
from genvsdisc.pipeline.planning.graph import Graph, select
from genvsdisc.store.keys import digest
from genvsdisc.store.specs.data import DataSpec
from genvsdisc.store.specs.training import Recipe

# `protocol_digest` of the paper scale as it is shipped.
PAPER_PROTOCOL = "94ffc7f4d021e2df"
# The same digest with the shortcut paper's recipes, on each of its two data sets.
SHORTCUT_PROTOCOLS = ("31358b8d007f0236", "2ebb3ae93d41cca8")
# The digests of the settings `theory` and `shortcut.toys` as they are shipped.
PAPER_SIMULATIONS = ("b302ea2e821b53cd", "ce4e65e4ded6d8fe")

SOURCES = {
    "generated": "Generated text stands in for the named data sets.",
    "installed": "Held-out rows are carved from the published training split.",
    "local": "Data from local files.",
    "file": "The user's own data, with held-out rows carved from it.",
}
PAPERS_PARADIGMS = ("disc", "ar", "par", "mlm", "diff")
PROTOCOL = ("roles", "tokenizers", "max_length", "models", "training", "precision", "noise_draws")


def protocol_digest(settings: Settings) -> str:
    """A digest of the settings that decide how the papers' models are trained and attacked.
    Adding a paradigm that the papers lack does not change it."""
    chosen = {*PROTOCOL, "grid", "attack", "studies"}
    values = settings.model_dump(mode="json", include=chosen, exclude_defaults=True)
    values["training"] = {name: values["training"][name] for name in PAPERS_PARADIGMS}
    values["grid"]["paradigms"] = [p for p in settings.grid.paradigms if p in PAPERS_PARADIGMS]
    return digest(values)


def model_caveats(graph: Graph, wanted: Axes, *, trained: bool = True) -> tuple[str, ...]:
    """The caveats for results on text models. `wanted` is the part of the grid that the paper uses.
    `trained` is false for a measurement that needs no training, such as a count of parameters."""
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
    elif protocol_digest(settings) not in (PAPER_PROTOCOL, *SHORTCUT_PROTOCOLS):
        budgets = "; ".join(f"{name} {_budget(settings.training[name])}" for name in axes.paradigms)
        lines.append(f"Paper scale with changed settings, not the paper's result ({budgets}).")
    if not trained:  # only the models' shapes matter
        return (*lines, *_subset_caveat(settings, axes, whole, ("paradigms", "sizes")))
    if wanted.datasets and not settings.subset.datasets and axes.datasets != wanted.datasets:
        ours, theirs = _commas(map(title, axes.datasets)), _commas(map(title, wanted.datasets))
        lines.append(f"{ours} in place of {theirs}.")
    if wanted.n_train and not settings.subset.n_train and axes.n_train != wanted.n_train:
        lines.append(f"{_commas(axes.n_train)} rows in place of {_commas(wanted.n_train)}.")
    absent = [size for size in wanted.sizes if size not in settings.models]
    if absent and not settings.subset.sizes:
        lines.append(f"Left out, for scale=paper: {_commas(absent)}.")
    if settings.tune:
        lines.append("Learning rate and batch size are tuned on validation rows.")
    weights = {name: settings.training[name].label_weight for name in axes.paradigms}
    if heavier := [f"{weight:g} for {name}" for name, weight in weights.items() if weight != 1]:
        lines.append(f"The label's weight in the loss, 1 in the paper, is {_commas(heavier)}.")
    lines += [*_subset_caveat(settings, axes, whole, AXES), *source_caveats(graph, axes.datasets)]
    meant_as_pretrained = [size for size in axes.sizes if size == "pretrained"]
    if wanted.sizes[:1] == ("pretrained",):  # then any size that was selected stands for that one
        meant_as_pretrained = list(axes.sizes)
    if not all(settings.models[size].pretrained for size in meant_as_pretrained):
        lines.append("Models trained from scratch stand in for pretrained ones.")
    return tuple(lines)


def _subset_caveat(settings: Settings, axes: Axes, whole: Axes, names: Iterable[str]) -> list[str]:
    changed = [axis for axis in names if set(getattr(axes, axis)) != set(getattr(whole, axis))]
    if not changed:
        return []
    values = "; ".join(f"{axis}={_commas(getattr(axes, axis))}" for axis in changed)
    prefix = "Subset at paper scale" if settings.scale == "paper" else "Subset"
    return [f"{prefix}: {values}."]


def simulation_caveats(settings: Settings, study: Theory | Toys) -> list[str]:
    scale, seeds = settings.scale.capitalize(), settings.seeds_for(study)
    lines = []
    if digest(study.model_dump(mode="json")) not in PAPER_SIMULATIONS:
        lines.append(f"{scale} scale, with a changed simulation: not the paper's result.")
    elif settings.scale != "paper":
        lines.append(f"{scale} scale, where this simulation has its full size.")
    if set(seeds) != set(study.seeds):
        lines.append(f"Subset: seeds={_commas(seeds)}.")
    return lines


def theory_caveats(settings: Settings) -> list[str]:
    return simulation_caveats(settings, settings.theory)


def rewriter_caveat(settings: Settings) -> str:
    chosen = settings.rewriter
    names = {"rules": "the rule-based rewriter", "file": "a file of ready rewrites"}
    name = names.get(chosen.backend, chosen.model)
    return f"Styles from {name}, a stand-in for the paper's Claude 3.5 Sonnet."


def source_caveats(graph: Graph, datasets: Iterable[str]) -> list[str]:
    specs = [graph.data(dataset).spec for dataset in datasets]
    kinds = {spec.source.kind for spec in specs if isinstance(spec, DataSpec)}
    return [text for kind, text in SOURCES.items() if kind in kinds]


def _commas(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def _budget(recipe: Recipe) -> str:
    limits = {"epochs": recipe.epochs, "steps": recipe.steps}
    return "at most " + " or ".join(f"{count:,} {unit}" for unit, count in limits.items() if count)
