"""The specs of the stages that build a model: training, tuning, extraction and latency."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from genvsdisc.store.specs.base import (
    Count,
    Frozen,
    Number,
    Positive,
    PositiveReal,
    Real,
    Seed,
    Share,
    Spec,
    TrainingSize,
)
from genvsdisc.store.specs.defences import Defences, Prompt


class Architecture(Frozen):
    layers: Positive
    width: Positive
    heads: Positive
    causal: bool = False  # `disc` on GPT-2 in place of BERT

    @property
    def body(self) -> int:
        """The number of weights in its layers, without the embeddings."""
        return 12 * self.layers * self.width**2

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} must be a multiple of heads {self.heads}")
        return self


class Noise(Frozen):
    schedule: Literal["geometric", "loglinear"]
    sigma_min: PositiveReal
    sigma_max: PositiveReal

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.sigma_min >= self.sigma_max:
            raise ValueError("sigma_min must be below sigma_max")
        return self


DEFAULT_RECIPE = "default"  # the name of `training` itself, among the named `recipes`


class Recipe(Defences):
    """How a model is trained. docs/configuration.md explains each field."""

    learning_rate: PositiveReal
    batch_size: Positive
    warmup_steps: Count
    decay: Literal["none", "linear"]
    weight_decay: Real
    clip_norm: PositiveReal
    dropout: Share
    init_std: PositiveReal
    ema: Share
    keep: Literal["val_loss", "val_f1", "val_worst_group", "last"]
    epochs: Positive | None = None
    steps: Positive | None = None
    patience: Positive | None = None
    label_weight: PositiveReal = 1.0
    mask_rate: Share | None = None
    noise: Noise | None = None
    prior: Literal["learned", "uniform"] = "learned"
    # A field at its default stays out of the key, so these defaults are the stored format.
    patience_from: Literal["start", "majority"] = "majority"
    validations: Positive | None = None
    muon_rate: PositiveReal | None = None
    denoiser: Literal["bert", "dit"] = "bert"
    label_start: Literal["mean", "name"] = "mean"
    validation_rows: Positive | None = None
    validation_growth: Real = 0
    prompt: Prompt | None = None
    label_init_std: Real = 0
    wrong_groups: Share = 0
    every_row: bool = False
    frozen_embeddings: bool = False

    @model_validator(mode="after")
    def _has_budget(self) -> Self:
        if self.epochs is None and self.steps is None:
            raise ValueError("give a budget: epochs, steps, or both for whichever ends first")
        return self

    @property
    def needs_groups(self) -> bool:
        used = any(defence.needs_groups for defence in self.defences().values())
        return used or self.keep == "val_worst_group"

    def untrained(self) -> "Recipe":
        """Only what decides a model's scores before its first step, so that recipes which start
        alike share one public model. The label's own term, which is the prior, is left out."""
        names = ("init_std", "mask_rate", "prefix", "prompt", "group_prompt")
        kept = {name: getattr(self, name) for name in names}
        return Recipe(
            learning_rate=1, batch_size=1, warmup_steps=0, decay="none", weight_decay=0,
            clip_norm=1, dropout=0, ema=0, keep="last", steps=1, prior="uniform",
            label_start=self.label_start, **kept,
        )  # fmt: skip

    def epochs_between_validations(self, members: int) -> int:
        epochs = self.total_steps(members) / math.ceil(members / self.batch_size)
        return math.ceil(epochs / self.validations) if self.validations else 1

    def plateau_interval(self, members: int, validation_passes: int) -> int:
        """Epochs between validations until a model beats the majority class. Patience is not
        counting then, and on 128 rows one validation of `ar` costs as much as ten epochs."""
        if self.patience and self.patience_from == "majority":
            return max(1, validation_passes // (3 * members))
        return 1

    def keyed(self) -> "Recipe":
        """Without what changes nothing, so that it enters no key: patience where the last weights
        are kept, when patience starts where there is none, and wrong groups that nothing reads."""
        if self.wrong_groups and not self.needs_groups:
            return self.model_copy(update={"wrong_groups": 0}).keyed()
        if self.keep == "last":
            unused = {"patience": None, "patience_from": "majority", "validation_growth": 0}
            return self.model_copy(update=unused)
        if self.patience is None:
            return self.model_copy(update={"patience_from": "majority"})
        return self

    def total_steps(self, rows: int) -> int:
        per_epoch = math.ceil(rows / self.batch_size)
        by_epochs = self.epochs and self.epochs * per_epoch
        steps = min(budget for budget in (by_epochs, self.steps) if budget)
        return max(steps, per_epoch) if self.every_row else steps

    def steps_with(self, snapshots: Sequence[int], rows: int) -> int:
        """A run that has used up its budget goes on to the last epoch that it must store."""
        per_epoch = math.ceil(rows / self.batch_size)
        return max(self.total_steps(rows), max(snapshots, default=0) * per_epoch)


Precision = Literal["fp32", "bf16", "auto"]  # see `training.device.uses_bf16`


class TrainSpec(Spec):
    """One model. If it has the upstream node `weights`, training starts from those. If it has
    `tuning`, that replaces the recipe's learning rate and batch size."""

    stage, version, runner = "train", 1, "genvsdisc.training.train:run"

    paradigm: str
    paradigm_version: int
    architecture: Architecture
    recipe: Recipe
    n_train: TrainingSize
    seed: Seed
    precision: Precision
    reference: int | None = None  # for a reference model of a calibrated attack: its number
    snapshots: tuple[int, ...] = ()  # epochs whose weights are kept and scored too
    class_names: tuple[str, ...] = ()  # for a prompt, or for label tokens to start from
    secret: bool = False  # for DP-SGD: its batches and its noise do not follow from the seed


class TuneSpec(Spec):
    """Picks the best of its upstream trials."""

    stage, version, runner = "tune", 1, "genvsdisc.training.tune:run"


class ExtractSpec(Spec):
    stage, version, runner = "extract", 1, "genvsdisc.training.extract:run"

    noise_draws: Positive | None  # for diffusion alone
    most_members: Positive | None = None  # if only a random sample of them is scored
    # For an audit, which also needs the answers of the model's export. Its value says how
    # likelihoods become probabilities.
    calibrated: Literal["mean", "sum"] | None = None
    pooled: bool = False  # the validation rows and the non-members both calibrate and judge it


class PublicSpec(Spec):
    """The scores of the pretrained model that fine-tuning starts from, which anyone can compute."""

    stage, version, runner = "extract", 1, "genvsdisc.training.public:run"

    model: TrainSpec  # with a recipe that is `untrained`
    most_members: Positive | None = None
    shifted: bool = False  # the rows with that role are scored too


class EmbedSpec(Spec):
    """A frozen encoder's vector for each row: for all of them, or else for one model's."""

    stage, version, runner = "extract", 1, "genvsdisc.classifiers.embedding:run"
    is_urgent = True

    max_length: Positive
    n_train: TrainingSize
    seed: Seed


REFERENCE = "reference"  # starts the role and the name of a reference model


class Latency(Frozen):
    texts: Positive
    tokens: Annotated[int, Number, Field(ge=8)]


class LatencySpec(Spec):
    """Timed on an untrained model: the weights' values do not change the work."""

    stage, version, runner = "measure", 1, "genvsdisc.training.latency:run"

    paradigm: str
    paradigm_version: int
    size: str
    architecture: Architecture
    recipe: Recipe
    words: Positive  # the size of the vocabulary
    batch: Latency
    noise_draws: Positive | None


TUNED = "-tuned"  # ends the name of a model whose recipe comes from a search
SEARCHED = ("learning_rate", "batch_size")  # the fields of a recipe that a search chooses
