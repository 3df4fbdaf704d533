"""The ways in which a run differs from the paper's.

They are printed on each figure and table, and a claim that any of them touches can be neither
`reproduced` nor `contradicted`. Their wording is part of a drawing's key.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from genvsdisc.config.axes import Axes
from genvsdisc.config.settings import Settings
from genvsdisc.data.catalogue import CIVIL, title
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.papers import protocols
from genvsdisc.papers.protocols import MEMBERSHIP, SHORTCUT, Allowed, Protocol
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import select
from genvsdisc.store.specs.base import Frozen
from genvsdisc.store.specs.data import DataSpec
from genvsdisc.store.specs.results import Departure, DepartureKind
from genvsdisc.store.specs.training import DEFAULT_RECIPE

SHOWN_CHANGES = 12
SOURCES = {
    "generated": "Generated text stands in for the named data sets.",
    "installed": "Held-out rows are carved from the published training split.",
    "local": "Data from local files.",
    "file": "The user's own data, with held-out rows carved from it.",
}
FROM_SCRATCH = Departure(
    kind="size", text="Models trained from scratch stand in for pretrained ones."
)
KINDS: dict[str, DepartureKind] = {  # of a recipe's fields; the others are "settings"
    **dict.fromkeys(("label_weight", "mask_rate", "noise", "prior", "denoiser"), "objective"),
    **dict.fromkeys(("epochs", "steps"), "budget"),
    **dict.fromkeys(("keep", "patience", "patience_from"), "stopping"),
    **dict.fromkeys(("validations", "validation_growth"), "stopping"),
}


def of_models(
    graph: Graph, wanted: Axes, protocol: Protocol = MEMBERSHIP, *, trained: bool = True
) -> list[Departure]:
    """For results on text models. `wanted` is the part of the grid that the paper uses for them.
    `trained` is false for a measurement that needs no training, such as a count of parameters."""
    settings = graph.settings
    axes = select(settings, wanted)
    found = list(_of_sizes(settings, axes, wanted))
    if not trained:
        return [*found, *_of_axes(settings, wanted, protocol, ("paradigms", "sizes"))]
    found += _of_axes(
        settings, wanted, protocol, ("datasets", "paradigms", "sizes", "n_train", "seeds")
    )
    found += _of_recipes(graph, axes, protocol)
    if settings.scale == "paper":
        found += _of_settings(settings)
    found += _of_changes(settings.changes, protocol, axes)
    return [*found, *of_sources(graph, axes.datasets)]


def of_study(graph: Graph, name: str, wanted: Axes | None = None) -> list[Departure]:
    """For a study with settings of its own. If the paper has it too, `wanted` is its grid there."""
    settings = graph.settings
    if wanted and settings.scale == "paper":
        return of_models(graph, wanted)
    axes = select(settings, Axes())
    found = [*of_scale(settings), *_changed(settings.changes, f"{name}.")]
    if subset := [f"{axis}={_commas(values)}" for axis, values in settings.subset if values]:
        found.append(Departure(kind="subset", text=f"Subset: {'; '.join(subset)}."))
    if wanted and not all(settings.models[size].pretrained for size in axes.sizes):
        found.append(FROM_SCRATCH)
    found += _of_changes(settings.changes, MEMBERSHIP, axes)
    return [*found, *of_sources(graph, axes.datasets)]


def of_identities(graph: Graph, dataset: str) -> list[Departure]:
    settings, wanted = graph.settings, Axes(datasets=(dataset,))
    found = [*of_models(graph, wanted, SHORTCUT), *_changed(settings.changes, "identities.")]
    if dataset != CIVIL:
        found.append(Departure(kind="data", text=f"{title(dataset)} stands in for CivilComments."))
    return found


def _of_sizes(settings: Settings, axes: Axes, wanted: Axes) -> Iterator[Departure]:
    shapes = {name: settings.models[name] for name in axes.sizes}
    if settings.scale != "paper":
        models = _commas(
            f"{shape.layers} × {shape.width}{' pretrained' if shape.pretrained else ''}"
            for shape in shapes.values()
        )
        yield Departure(
            kind="scale",
            text=f"{settings.scale.capitalize()} scale, not the paper's result: "
            f"stand-in models of {models} (layers × width), briefly trained.",
        )
    else:
        for name, shape in shapes.items():
            pretrained = dict(shape.pretrained or protocols.CHECKPOINTS)
            usual = protocols.SHAPES.get(name), protocols.CHECKPOINTS
            if ((shape.layers, shape.width, shape.heads), pretrained) != usual:
                yield Departure(kind="size", text=f"The size '{name}' is not the paper's.")
    meant_as_pretrained = [size for size in axes.sizes if size == "pretrained"]
    if wanted.sizes[:1] == ("pretrained",):  # then any size that was selected stands for that one
        meant_as_pretrained = list(axes.sizes)
    if not all(settings.models[size].pretrained for size in meant_as_pretrained):
        yield FROM_SCRATCH


def _of_axes(
    settings: Settings, wanted: Axes, protocol: Protocol, names: Iterable[str]
) -> Iterator[Departure]:
    axes, whole = select(settings, wanted), select(settings, wanted, subset=False)
    prefix = "Subset at paper scale" if settings.scale == "paper" else "Subset"
    changed = []
    for axis in names:
        ours = getattr(axes, axis)
        theirs = getattr(wanted, axis) or getattr(whole, axis)
        if settings.scale == "paper":
            theirs = getattr(wanted, axis) or getattr(protocol.grid, axis) or protocol.recipes
        if axis == "paradigms":  # a claim that does not involve those left out is not touched
            if absent := tuple(name for name in theirs if name not in ours):
                text = f"{prefix}: paradigms={_commas(ours)}."
                yield Departure(kind="subset", text=text, paradigms=absent)
        elif set(ours) == set(theirs):
            continue
        elif getattr(settings.subset, axis) or not getattr(wanted, axis):
            changed.append(f"{axis}={_commas(ours)}")
        elif axis == "datasets":
            text = f"{_commas(map(title, ours))} in place of {_commas(map(title, theirs))}."
            yield Departure(kind="data", text=text)
        elif axis == "n_train":
            yield Departure(
                kind="data", text=f"{_commas(ours)} rows in place of {_commas(theirs)}."
            )
        else:
            left_out = _commas(value for value in theirs if value not in ours)
            yield Departure(kind="size", text=f"Left out, for scale=paper: {left_out}.")
    if changed:
        yield Departure(kind="subset", text=f"{prefix}: {'; '.join(changed)}.")


def _of_recipes(graph: Graph, axes: Axes, protocol: Protocol) -> Iterator[Departure]:
    """At another scale every recipe differs, so only a change of objective is listed there."""
    settings, search = graph.settings, graph.settings.search
    for name, paradigm in product(axes.recipe, axes.paradigms):
        allowed = protocol.recipes.get(paradigm, {})
        recipe = graph.recipe(paradigm, name)
        values = {field: [value] for field, value in recipe}
        values["noise"] = [recipe.noise and recipe.noise.model_dump()]
        by_size = (graph.recipe(paradigm, name, size) for size in axes.sizes)
        values["learning_rate"] = [own.learning_rate for own in by_size]
        if graph.is_tuned(paradigm, name):
            values["learning_rate"] = [*search.learning_rates, *(search.fine_tuning_rates or ())]
            values["batch_size"] = [*search.batch_sizes]
        whose = PARADIGMS[paradigm].scorings[0].look.label
        whose += "" if name == DEFAULT_RECIPE else f" ({name})"
        for field, choices in allowed.items():
            kind = KINDS.get(field, "settings")
            listed = settings.scale == "paper" or field == "label_weight"
            if listed and (others := [value for value in values[field] if value not in choices]):
                text = _differs(f"{whose}: {field}", others[0], choices)
                yield Departure(kind=kind, text=text, paradigms=(paradigm,), recipe=name)


def _of_settings(settings: Settings) -> Iterator[Departure]:
    yield from _outside(settings, protocols.TEXT, "")
    yield from _outside(settings.attack, protocols.ATTACK, "attack.")
    yield from _outside(settings.studies, protocols.STUDIES, "studies.")
    yield from _outside(settings.roles, {"max_nonmembers": (None,)}, "roles.")
    checkpoints: Allowed = {family: (name,) for family, name in protocols.CHECKPOINTS.items()}
    yield from _outside(settings.tokenizers, checkpoints, "tokenizers.")


def _of_changes(found: dict[str, Any], protocol: Protocol, axes: Axes) -> list[Departure]:
    """Of the settings that text models and their attacks depend on. Shapes are stated anyway."""
    if protocol is MEMBERSHIP:
        own = ["grid.", "attack.", "studies.", "beyond.", "tune", "rates_by_size", "training."]
    else:
        own = ["shortcut.grid.", "shortcut.correlations", "shortcut.training."]
    training = own.pop()
    own += [f"{training}{paradigm}." for paradigm in axes.paradigms]
    own += [f"fine_tuning.{paradigm}." for paradigm in axes.paradigms]
    own += [f"models.{size}.heads" for size in axes.sizes]
    shared = ("roles.", "tokenizers.", "max_length", "precision", "noise_draws", "generated_rows")
    return _changed(found, *own, *shared)


def _changed(found: dict[str, Any], *prefixes: str) -> list[Departure]:
    """One value that several paradigms share is written once, as in training.{ar,par}.epochs=3."""
    grouped: dict[tuple[str, str], list[str]] = {}
    for key, value in found.items():
        if key.startswith(prefixes) and not key.endswith("grid.recipe"):  # recipes have labels
            match = re.fullmatch(r"(.*training\.|fine_tuning\.)(\w+)(\..+)", key)
            start, paradigm, end = match.groups() if match else (key, "", "")
            grouped.setdefault((start, f"{end}={json.dumps(value)}"), []).append(paradigm)
    listed = [
        start + (f"{{{','.join(names)}}}" if len(names) > 1 else names[0]) + end
        for (start, end), names in grouped.items()
    ]
    more = f"; and {len(listed) - SHOWN_CHANGES} more" if len(listed) > SHOWN_CHANGES else ""
    text = f"Changed from the defaults: {'; '.join(listed[:SHOWN_CHANGES])}{more}."
    return [Departure(kind="settings", text=text)] if listed else []


def _outside(block: Frozen, allowed: Allowed, prefix: str) -> Iterator[Departure]:
    values = block.model_dump(include=set(allowed))
    for name, choices in allowed.items():
        if values[name] not in choices:
            yield Departure(kind="settings", text=_differs(prefix + name, values[name], choices))


def _differs(name: str, value: Any, choices: tuple[Any, ...]) -> str:
    def spelt(value: Any) -> str:
        if isinstance(value, dict | tuple):
            return f"({_commas(map(spelt, value.values() if isinstance(value, dict) else value))})"
        return (
            "unset" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
        )

    return f"{name} is {spelt(value)}, where the paper's is {' or '.join(map(spelt, choices))}."


def of_sources(graph: Graph, datasets: Iterable[str]) -> list[Departure]:
    specs = [graph.data(dataset).spec for dataset in datasets]
    kinds = {spec.source.kind for spec in specs if isinstance(spec, DataSpec)}
    return [Departure(kind="data", text=text) for kind, text in SOURCES.items() if kind in kinds]


def of_scale(settings: Settings) -> list[Departure]:
    if settings.scale == "paper":
        return []
    text = f"{settings.scale.capitalize()} scale, not the paper's result."
    return [Departure(kind="scale", text=text)]


def _of_seeds(seeds: tuple[int, ...]) -> list[Departure]:
    if len(seeds) >= protocols.SIMULATION_SEEDS:
        return []
    return [Departure(kind="subset", text=f"Subset: seeds={_commas(seeds)}.")]


def of_theory(settings: Settings) -> list[Departure]:
    changed = list(_outside(settings.theory.lda, protocols.LDA, "theory.lda."))
    if settings.scale != "paper":
        text = f"{settings.scale.capitalize()} scale, where this simulation has its full size."
        changed = of_scale(settings) if changed else [Departure(kind="scale", text=text)]
    changed += _changed(settings.changes, "theory.")
    return [*changed, *_of_seeds(settings.seeds_for(settings.theory))]


def of_toys(settings: Settings) -> list[Departure]:
    variances = "The paper gives no variances for its features, so these are ours."
    return [
        *of_scale(settings),
        Departure(kind="data", text=variances),
        *_changed(settings.changes, "shortcut.toys."),
        *_of_seeds(settings.seeds_for(settings.shortcut.toys)),
    ]


def of_rewriter(settings: Settings) -> Departure:
    chosen = settings.rewriter
    names = {"rules": "the rule-based rewriter", "file": "a file of ready rewrites"}
    name = names.get(chosen.backend, chosen.model)
    text = f"Styles from {name}, a stand-in for the paper's Claude 3.5 Sonnet."
    return Departure(kind="data", text=text)


def _commas(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))
