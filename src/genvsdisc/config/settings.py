"""The settings of one run, after the layers of the configuration are merged."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from genvsdisc.config.axes import AXES, Axes, ParadigmName, known
from genvsdisc.config.defences import DefenceStudies
from genvsdisc.config.overlays import Overlay, laid_over
from genvsdisc.config.shortcut import Correlation, Rewriter, Toys
from genvsdisc.config.studies import Beyond, Identities, OwnGrid, Progress, Studies, Theory
from genvsdisc.data.catalogue import CATALOGUE
from genvsdisc.data.model_ids import model_id
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.base import (
    Frozen,
    Listed,
    Positive,
    PositiveReal,
    Real,
    Seed,
    TrainingSize,
    word_or_count,
)
from genvsdisc.store.specs.data import Roles, Tokenizer
from genvsdisc.store.specs.defences import Epsilon
from genvsdisc.store.specs.execution import Access, Execution, OwnDataset
from genvsdisc.store.specs.references import Loss, References
from genvsdisc.store.specs.results import AttackSettings
from genvsdisc.store.specs.training import DEFAULT_RECIPE, Architecture, Recipe

RESOLVED = "settings.json"  # in which an audit hands its settings to its workflow
SCALES = ("smoke", "quick", "paper")
# The settings that change no result, and so enter no key.
UNKEYED = (
    *Execution.model_fields,
    *("threads", "prune", "confirm", "gflops", "models_per_gpu", "cluster", "show_text", "out"),
    "changes",
)


def _path(value: Any) -> Any:
    if value == "":
        raise ValueError("give a folder.")
    return Path(str(value)).expanduser() if isinstance(value, str | int | float) else value


Folder = Annotated[Path, BeforeValidator(_path)]
SlurmName = Annotated[str, BeforeValidator(str), Field(pattern=r"^[\w.,-]+$")]
OwnName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
RecipeName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]


class Tokenizers(Frozen):
    bert: Tokenizer
    gpt2: Tokenizer


class Pretrained(Frozen):
    """The hub id or folder of each family's model, which also supplies the tokenizer. `bert` may
    be any encoder, and `gpt2` any causal language model."""

    bert: str
    gpt2: str


class Size(Architecture):
    pretrained: Pretrained | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_pretrained_model(cls, values: Any) -> Any:
        """One id may stand for both families. A pretrained model brings its own shape, so the
        stated one serves only for estimates, and may be left out."""
        given = values.get("pretrained") if isinstance(values, dict) else None
        if not given or not isinstance(given, str | dict):
            return values
        if isinstance(given, str):
            given = {"bert": given}
        both = dict.fromkeys(("bert", "gpt2"), next(iter(given.values()))) | given
        return {"layers": 12, "width": 768, "heads": 1} | values | {"pretrained": both}

    def for_paradigm(self, name: str) -> Architecture:
        causal = self.causal and PARADIGMS[name].also_causal
        return Architecture(layers=self.layers, width=self.width, heads=self.heads, causal=causal)


class Search(Frozen):
    """What the `tune` stage tries, and on which of the grid's models."""

    learning_rates: Annotated[tuple[PositiveReal, ...], Listed]
    fine_tuning_rates: Annotated[tuple[PositiveReal, ...], Listed] | None = None  # if pretrained
    batch_sizes: Annotated[tuple[Positive, ...], Listed]
    paradigms: Annotated[tuple[ParadigmName, ...], Listed]
    n_train: TrainingSize
    seed: Seed


class Shortcut(Frozen):
    """The shortcut paper's settings. `training` here is already merged with the main one."""

    grid: Axes
    correlations: Annotated[tuple[Correlation, ...], Listed]
    training: dict[str, Recipe]
    fine_tuning: Overlay
    toys: Toys


PRIVATE_RECIPE = "dp8"  # a private audit and `bench --private` start from this one


class GivenTuning(Frozen):
    """What is known of an audited model's training, in place of what its files record."""

    learning_rate: PositiveReal | None = None
    epochs: PositiveReal | None = None
    batch_size: Positive | None = None
    loss: Loss | None = None


class Audit(Frozen):
    hidden_keys = ("planned",)

    # The pretrained encoder of an audit's candidates. auto is MiniLM, or its multilingual form.
    encoder: str | None = "auto"
    epsilon: Epsilon | None = None  # if given, every model is trained with differential privacy
    references: GivenTuning = GivenTuning()
    planned: References | None = None  # set by `genvsdisc audit --references`


class Cluster(Frozen):
    account: SlurmName | None
    partition: SlurmName | None
    cpu_partition: SlurmName | None
    gpu_type: SlurmName | None
    max_hours: PositiveReal
    qos: SlurmName | None = None
    constraint: (
        Annotated[str, BeforeValidator(str), Field(pattern=r"^[\w.,&|*\[\]()-]+$")] | None
    ) = None
    gres: Annotated[str, Field(pattern=r"^[\w.,:-]+$")] | None = None
    max_jobs: Positive | None = None

    @model_validator(mode="after")
    def _one_way_to_ask(self) -> Self:
        if self.gres and self.gpu_type:
            raise ValueError(
                f"give gres or gpu_type, not both. To name a type, use gres: gpu:{self.gpu_type}:1"
            )
        return self


class Settings(Frozen):
    """docs/configuration.md explains each key."""

    other_keys = (*AXES, "scales")
    hidden_keys = ("subset", "changes")

    scale: str
    subset: Axes = Axes()
    changes: dict[str, Any] = Field(default_factory=dict)  # see `config.changes`
    grid: Axes
    survey: Axes
    demo: Axes
    recipes: dict[RecipeName, Overlay] = Field(default_factory=dict)
    alternatives: dict[RecipeName, Overlay]
    defences: DefenceStudies
    pretrained: OwnGrid
    progress: Progress
    identities: Identities

    source: Literal["generated", "installed", "hub"]
    generated_rows: Annotated[Positive, Field(ge=64)]
    revisions: dict[str, str]
    data_digests: dict[str, dict[str, str]] = Field(default_factory=dict)
    own_datasets: dict[OwnName, OwnDataset]
    roles: Roles
    tokenizers: Tokenizers
    max_length: Annotated[Positive, Field(ge=8)]
    models: dict[str, Size]
    training: dict[str, Recipe]
    fine_tuning: Overlay | None = None  # laid over `training` for a pretrained model
    # For a pretrained model, in place of the learning rates of these `alternatives`.
    fine_tuning_rates: dict[RecipeName, PositiveReal] = Field(default_factory=dict)
    # For a size and a paradigm, in place of the learning rate in `training`.
    rates_by_size: dict[str, dict[ParadigmName, PositiveReal]] | None = None
    precision: Literal["fp32", "bf16"] = "fp32"
    noise_draws: Positive
    attack: AttackSettings
    tune: bool = False
    search: Search
    studies: Studies
    beyond: Beyond
    theory: Theory
    shortcut: Shortcut
    rewriter: Rewriter

    results: Folder
    out: Folder = Path()
    private: bool = True
    data_dir: Folder | None
    device: Literal["auto", "cpu", "cuda"]
    threads: Annotated[int | Literal["auto"], word_or_count("auto")]
    batch_tokens: Positive
    checkpoint_seconds: Real
    gradient_checkpointing: Literal["auto"] | bool
    keep_weights: bool
    retrain: bool
    prune: bool
    confirm: bool
    show_text: bool
    audit: Audit = Audit()
    gflops: PositiveReal | None
    models_per_gpu: Annotated[Positive, Field(le=16)] = 1
    cluster: Cluster

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for axis in AXES:
            if not getattr(self.grid, axis) or not getattr(self.shortcut.grid, axis):
                raise ValueError(f"grid.{axis} is missing.")
        grids = [self.grid, self.survey, self.demo, self.shortcut.grid, self.subset]
        grids += [*self.defences.grids, self.identities.grid]
        grids += filter(None, (*self.pretrained.grids.values(), *self.progress.grids.values()))
        for size in (*(size for axes in grids for size in axes.sizes), *(self.rates_by_size or ())):
            known(size, self.models, "size")
        if taken := sorted(self.own_datasets.keys() & CATALOGUE.keys()):
            raise ValueError(f"own_datasets: '{taken[0]}' is a published data set. Rename yours.")
        for axes in grids:
            for dataset in (*axes.datasets, *self.revisions):
                known(dataset, [*CATALOGUE, *self.own_datasets], "data set")
        if DEFAULT_RECIPE in (*self.recipes, *self.alternatives):
            raise ValueError(f"recipes: '{DEFAULT_RECIPE}' is `training` itself. Rename yours.")
        for name in (*self.grid.recipe, *self.shortcut.grid.recipe, *self.subset.recipe):
            known(name, self.overlays, "recipe")
        optional = {option for info in PARADIGMS.values() for option in info.options}
        for name, recipe in (*self.training.items(), *self.shortcut.training.items()):
            for key, defence in recipe.defences().items():
                if name not in (defence.paradigms or PARADIGMS):
                    users = ", ".join(defence.paradigms)
                    raise ValueError(f"training.{name} has no use for {key}; set it for {users}.")
            for option in sorted(optional):
                value = getattr(recipe, option)
                if option in PARADIGMS[name].options:
                    if value is None and option != "prompt":
                        raise ValueError(f"training.{name}.{option} is missing.")
                elif value != Recipe.model_fields[option].default:
                    users = ", ".join(n for n, info in PARADIGMS.items() if option in info.options)
                    raise ValueError(
                        f"training.{name} has no use for {option}; set it for {users}."
                    )
        return self

    def has_groups(self, dataset: str) -> bool:
        if own := self.own_datasets.get(dataset):
            return bool(own.groups or own.identities)
        return bool(CATALOGUE[dataset].identities)

    @property
    def overlays(self) -> dict[str, Overlay]:
        return {DEFAULT_RECIPE: {}} | self.alternatives | self.recipes

    def fine_tuned(self, paradigm: str) -> Recipe:
        """The paradigm's `training`, for a pretrained model."""
        changes = (self.fine_tuning or {}).get(paradigm, {})
        return laid_over(self.training[paradigm], changes, "Under `fine_tuning`")

    def overlay(self, name: str, size: str | None = None) -> Overlay:
        """What the named recipe changes in a model of that size."""
        overlay, rate = self.overlays[name], self.fine_tuning_rates.get(name)
        if rate and size and self.models[size].pretrained:
            return {paradigm: own | {"learning_rate": rate} for paradigm, own in overlay.items()}
        return overlay

    def recipe_for(self, paradigm: str, name: str, size: str | None = None) -> Recipe:
        """The paradigm's `training`, then `fine_tuning` if the size is pretrained, then its rate at
        that size, and then the named overlay."""
        usual, changes = self.training[paradigm], self.overlay(name, size).get(paradigm)
        if size and self.models[size].pretrained and self.fine_tuning:
            usual = self.fine_tuned(paradigm)
        if size and (rate := (self.rates_by_size or {}).get(size, {}).get(paradigm)):
            usual = usual.model_copy(update={"learning_rate": rate})
        where = f"The recipe '{name}' does not fit this study's `training` for {paradigm}"
        return laid_over(usual, changes, where) if changes else usual

    def tokenizer_for(self, paradigm: str, size: str) -> tuple[str, str | int]:
        """The tokenizer's family, and either its hub id or the size of a vocabulary to fit."""
        shape = self.models[size]
        family = PARADIGMS[paradigm].family_at(causal=shape.causal)
        return family, getattr(shape.pretrained or self.tokenizers, family)

    def seeds_for(self, study: Theory | Toys) -> tuple[int, ...]:
        return tuple(sorted(set(self.subset.seeds or study.seeds)))

    def draws_for(self, paradigm: str) -> int | None:
        return self.noise_draws if "noise" in PARADIGMS[paradigm].options else None

    @property
    def folders(self) -> dict[str, Path]:
        """The pretrained models that are local folders, by the ids that stand for them in keys."""
        pairs = (self.tokenizers, *(s.pretrained for s in self.models.values() if s.pretrained))
        names = {name for pair in pairs for _, name in pair if isinstance(name, str)}
        names |= {name for name in [self.audit.encoder] if name and name != "auto"}
        names |= {self.audit.planned.base} if self.audit.planned else set()
        return {model_id(name): Path(name).absolute() for name in names if Path(name).is_dir()}

    @property
    def untuned(self) -> dict[str, set[tuple[float, int]]]:
        """Each paradigm's configured learning rates and batch sizes, over all model sizes."""
        found: dict[str, set[tuple[float, int]]] = {name: set() for name in self.training}
        for name, size in product(self.training, self.models):
            recipe = self.recipe_for(name, DEFAULT_RECIPE, size)
            found[name].add((recipe.learning_rate, recipe.batch_size))
        return found

    @property
    def execution(self) -> Execution:
        values = {name: getattr(self, name) for name in Execution.model_fields if name != "run"}
        values["rewriter"] = Access(**self.rewriter.model_dump(include=set(Access.model_fields)))
        return Execution(
            **{k: v.absolute() if isinstance(v, Path) else v for k, v in values.items()}
        )
