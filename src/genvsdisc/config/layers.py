"""From `config.yaml` and the command line to validated settings.

The settings come in layers, and a later layer overrides an earlier one key by key: first the
packaged file of the chosen scale, then any block for it under `scales`, then the top level of
config.yaml, then the command line.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from genvsdisc.config.axes import AXES
from genvsdisc.config.changes import changes
from genvsdisc.config.overlays import merge, without
from genvsdisc.config.settings import SCALES, UNKEYED, Settings
from genvsdisc.errors import UserError, suggest
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.training import DEFAULT_RECIPE, Recipe

Layer = dict[str, Any]
WITH_TRAINING = {"shortcut", "defences", "pretrained", "progress"}  # blocks that hold their own
_FastestLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # some builds lack libyaml


class _Loader(_FastestLoader):  # type: ignore[misc]
    """Refuses a key given twice, where YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is repeated", key.start_mark)
            seen.add(str(key.value))
        mapping: dict[Any, Any] = super().construct_mapping(node, deep)
        return mapping


def read_file(path: Path) -> Layer:
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _Loader) or {}
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML. Correct it here:\n{error}") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold `key: value` lines, as the project's config.yaml does.")
    return content


def load(project: Path, *overrides: Mapping[str, Any], cluster: bool = False) -> Settings:
    """The project's config.yaml, then the working folder's if it has its own, then `overrides`."""
    return resolve([*file_layers(project), *overrides], cluster=cluster)


def file_layers(project: Path) -> list[Layer]:
    """The project's config.yaml, and the working folder's if that is another."""
    paths = {path.resolve(): path for path in (project / "config.yaml", Path("config.yaml"))}
    layers = [read_file(path) for path in paths.values() if path.is_file()]
    if layers[-1] and not layers[-1].keys() & {*Settings.model_fields, *Settings.other_keys}:
        raise UserError(
            "The config.yaml in this folder has no key of ours, only keys such as "
            f"'{next(iter(layers[-1]))}'. Correct it, or if it is another program's, work in "
            "another folder."
        )
    return layers


@cache
def _packaged(scale: str) -> Layer:
    """A scale's file, laid over the one that it `extends`, less the blocks that it `replaces`."""
    own = read_file(Path(__file__).with_name("scales") / f"{scale}.yaml")
    base = deepcopy(_packaged(own.pop("extends"))) if "extends" in own else {}
    for path in own.pop("replaces", ()):
        *parents, key = path.split(".")
        reduce(getitem, parents, base)[key] = {}
    return merge(base, _spread(own))


def resolve(layers: Sequence[Mapping[str, Any]], *, cluster: bool = False) -> Settings:
    """Later layers win. Every scale that they change is checked, so that a mistake shows before it
    is used."""
    blocks: dict[str, Layer] = {}
    top: Layer = {}
    for layer in map(_nulls, layers):
        for scale, block in _mapping(layer.pop("scales", None), "scales").items():
            if scale not in SCALES:
                raise UserError(f"Unknown scale '{scale}' in `scales`. {suggest(scale, SCALES)}")
            changed = _spread(_mapping(block, f"scales.{scale}"))
            blocks[scale] = _laid(blocks.get(scale, _packaged(scale)), changed)
        top = _laid(top, _spread(layer))
    chosen = top.pop("scale", None) or "auto"
    if chosen == "auto":
        chosen = "paper" if cluster else "quick"
    if chosen not in SCALES:
        raise UserError(f"Unknown scale '{chosen}'. {suggest(chosen, ('auto', *SCALES))}")
    subset = {axis: value for axis in AXES if (value := top.pop(axis, None)) is not None}
    values = _laid(blocks.pop(chosen, _packaged(chosen)), top)
    settings = _validate(values | {"scale": chosen, "subset": subset})
    for scale, block in blocks.items():
        _validate(top | block | {"scale": scale}, f"scales.{scale}")
    if chosen == "paper":  # there, a figure is compared with the paper's own values
        return settings
    unkeyed = {key: value for key, value in values.items() if key in UNKEYED}
    packaged = _validate(_packaged(chosen) | unkeyed | {"scale": chosen})
    return settings.model_copy(update={"changes": changes(settings, packaged)})


def _laid(weak: Layer, strong: Layer) -> Layer:
    """What a later layer sets for every model holds for pretrained ones too, and at each size."""
    weak = dict(weak)
    if by_size := _mapping(weak.get("rates_by_size"), "rates_by_size"):
        given = {k for k, own in strong.get("training", {}).items() if "learning_rate" in own}
        weak["rates_by_size"] = {
            size: {k: x for k, x in _mapping(own, "rates_by_size").items() if k not in given}
            for size, own in by_size.items()
        }
    if weak.get("fine_tuning"):
        weak["fine_tuning"] = without(weak["fine_tuning"], strong.get("training", {}))
    if rates := _mapping(weak.get("fine_tuning_rates"), "fine_tuning_rates"):
        named = strong.get("alternatives", {}) | strong.get("recipes", {})
        given = {k for k, x in named.items() if any("learning_rate" in own for own in x.values())}
        weak["fine_tuning_rates"] = {k: rate for k, rate in rates.items() if k not in given}
    if "learning_rates" in _mapping(strong.get("search"), "search") and "search" in weak:
        weak["search"] = weak["search"] | {"fine_tuning_rates": None}
    return merge(weak, strong)


def _nulls(value: Any) -> Any:
    """A copy with real nulls, since Snakemake hands over every nested value as a string."""
    if isinstance(value, Mapping):
        return {key: _nulls(item) for key, item in value.items()}
    return None if value in ("null", "~") else value


def _mapping(value: Any, where: str) -> Layer:
    if value is not None and not isinstance(value, dict):
        raise UserError(f"`{where}` must be a mapping, such as {{key: value}}, not {value!r}.")
    return value or {}


def _spread(layer: Layer, *, nested: bool = False) -> Layer:
    """Copies each `all` to the paradigms beside it, so that it overrides every earlier layer."""
    layer = dict(layer)
    for key in layer.keys() & WITH_TRAINING:
        layer[key] = _spread(_mapping(layer[key], key), nested=True)
    if "training" in layer:
        layer["training"] = _by_paradigm(layer["training"], "training")
    if layer.get("fine_tuning") is not None:
        layer["fine_tuning"] = _by_paradigm(layer["fine_tuning"], "fine_tuning")
    for key in () if nested else layer.keys() & {"recipes", "alternatives"}:
        overlays = _mapping(layer[key], key).items()
        layer[key] = {str(name): _by_paradigm(each, f"{key}.{name}") for name, each in overlays}
    return layer


def _by_paradigm(block: Any, where: str) -> Layer:
    given = dict(_mapping(block, where))
    shared = _mapping(given.pop("all", None), f"{where}.all")
    for name in given:
        if name in Recipe.model_fields:
            raise UserError(
                f"'{where}.{name}' names no paradigm. Put it under `all` or under a paradigm, as "
                f"in {{all: {{{name}: {given[name]}}}}}."
            )
        if name not in PARADIGMS:
            raise UserError(f"Unknown key '{where}.{name}'. {suggest(name, ('all', *PARADIGMS))}")
    own = {name: _mapping(given.get(name), f"{where}.{name}") for name in PARADIGMS}
    return {name: merge(shared, own[name]) for name in PARADIGMS}


def _validate(values: Layer, prefix: str = "") -> Settings:
    """Checks the settings, and then `training` again under each recipe that will be trained."""
    settings = _settings(values, prefix)
    for name in () if prefix else (*settings.recipes, *settings.subset.recipe):
        overlay = settings.overlays[name]
        _settings(merge(values, {"training": overlay}), f"recipes.{name}")
    if settings.fine_tuning and not prefix:
        _settings(merge(values, {"training": settings.fine_tuning}), "fine_tuning")
    return settings


def _settings(values: Layer, prefix: str) -> Settings:
    recipes = [DEFAULT_RECIPE, *values.get("recipes", ())]
    shortcut = {
        "grid": {"recipe": recipes},
        "training": values.get("training", {}),
        "fine_tuning": without(values.get("fine_tuning"), values["shortcut"]["training"]),
    }
    implied = {"grid": {"paradigms": list(PARADIGMS), "recipe": recipes}, "shortcut": shortcut}
    values = merge(implied, values)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # By their text, since a mistake under `all` recurs for each paradigm.
        problems: dict[str, str] = {}
        for problem in error.errors():
            # Names only: pydantic adds list positions and the members of unions.
            names = [p for p in problem["loc"] if re.fullmatch(r"[A-Za-z]\w*", str(p))]
            if prefix.startswith(("recipes.", "fine_tuning")):  # no `training` stands between
                names = names[1:]
            where = ".".join(str(p) for p in (prefix, *names) if p not in ("", "subset"))
            problems.setdefault(_explain(problem), where)
        lines = [f"  {where}: {text}" if where else f"  {text}" for text, where in problems.items()]
        raise UserError(
            "The configuration is not valid. Correct config.yaml or --config; after an upgrade, "
            "CHANGELOG.md says how:\n" + "\n".join(lines)
        ) from None


def _explain(problem: Mapping[str, Any]) -> str:
    value = problem["input"]
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "literal_error":
        valid = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        return f"unknown value '{value}'. {suggest(value, valid)}"
    if problem["type"] == "missing":
        return f"'{problem['loc'][-1]}' is missing."
    return f"{problem['msg']}, not {value!r}."


def as_option(key: str, value: Any) -> str:
    """As it is typed after --config."""
    text = yaml.safe_dump([value], default_flow_style=True, width=10**6).strip()[1:-1]
    return f"{key}={shlex.quote(text)}"


def typed_layers(files: Sequence[Path], entries: Sequence[str]) -> list[Layer]:
    """Those of --configfile and --config."""
    layers = [read_file(path) for path in files]
    for entry in entries:
        key, equals, text = entry.partition("=")
        if not equals:
            raise UserError(f"--config takes KEY=VALUE, not '{entry}'. Put targets before it.")
        try:  # all strings, as Snakemake reads it
            layers.append({key: yaml.load(text, yaml.BaseLoader) or ""})
        except yaml.YAMLError:
            layers.append({key: text})
    return layers
