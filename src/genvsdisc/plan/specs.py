"""Everything that decides a stored result, and nothing else.

Every field enters the key, unless it holds its default. So a field gets a default only when
that default is the behaviour from before the field existed, and old keys stay valid.
What may differ between machines is in `Execution`, which is never hashed.
"""

import math
import os
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from genvsdisc.errors import suggest


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed, not true or false")
    return value


def _listed(value: Any) -> list[Any]:
    """One value, a comma list or a YAML list."""
    if isinstance(value, str):
        value = [part.strip() for part in value.split(",") if part.strip()]
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise ValueError("give at least one value.")
    return values


Listed = BeforeValidator(_listed)
Number = BeforeValidator(_not_boolean)
Count = Annotated[int, Number, Field(ge=0)]
Positive = Annotated[int, Number, Field(ge=1)]
Real = Annotated[float, Number, Field(ge=0)]
PositiveReal = Annotated[float, Number, Field(gt=0)]
Share = Annotated[float, Number, Field(ge=0, lt=1)]
Seed = Annotated[int, Number, Field(ge=0, lt=2**32)]


def word_or_count(word: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if value == word:
            return value
        if str(value).isdecimal() and int(value) > 0:
            return int(value)
        raise ValueError(f"'{value}' must be a whole number above 0, or '{word}'.")

    return BeforeValidator(check)


TrainingSize = Annotated[int | Literal["full"], word_or_count("full")]
# A hub id, or the size of a BPE vocabulary to fit: 256 bytes and their merges.
Tokenizer = Annotated[
    Annotated[int, Field(ge=256)] | Annotated[str, Field(pattern=r"[A-Za-z]")],
    Field(union_mode="left_to_right"),
]


# Unlike that of `Path`, this expansion leaves alone a name such as Excel's ~$data.xlsx.
File = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)).absolute())]  # noqa: PTH111


def _plain_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s@?]+", url):
        raise ValueError("give http(s)://HOST/PATH, with no key or password: it is kept in logs.")
    return url


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # How the keys that a user may write differ from the fields.
    other_keys: ClassVar[tuple[str, ...]] = ()
    hidden_keys: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        known = cls.model_fields
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                valid = [k for k in (*cls.other_keys, *known) if k not in cls.hidden_keys]
                raise ValueError(f"unknown key '{key}'. {suggest(key, valid)}")
        return values


class Spec(Frozen):
    """The settings of one stored folder."""

    stage: ClassVar[str]
    version: ClassVar[int]  # raise it when the stage's code gives other results
    runner: ClassVar[str]  # module:function that fills the folder

    def rough_seconds(self) -> float:
        """For scheduling. What a text model costs is in `cost`."""
        return {"draw": 2.0, "simulate": 10.0}.get(self.stage, 0.5)


class Access(Frozen):
    """How a rewriter is reached. API keys are read from the environment, by the worker."""

    path: File | None = None
    base_url: Annotated[str, AfterValidator(_plain_url)] | None = None
    concurrency: Positive = 1
    retries: Count = 0
    max_requests: Count = 0


class OwnDataset(Frozen):
    """A user's file of labelled texts. Columns that are not named are found by their own names."""

    path: File
    text: str | None = None
    label: str | None = None
    groups: Annotated[tuple[str, ...], BeforeValidator(lambda v: _listed(v) if v else ())] = ()


class Execution(Frozen):
    """Where and how work runs. It changes no mathematics: only rounding and dropout's draws."""

    results: Path
    data_dir: Path | None = None
    device: str = "cpu"
    checkpoint_seconds: Real = 60
    batch_tokens: Positive = 4096
    gradient_checkpointing: bool | Literal["auto"] = "auto"
    keep_weights: bool = True
    retrain: bool = False
    untuned: dict[str, tuple[float, int]] = {}  # each paradigm's own rate and batch size
    rewriter: Access = Access()
    own_datasets: dict[str, OwnDataset] = {}
    folders: dict[str, Path] = {}  # of pretrained models, by the ids that stand for them


class HubSource(Frozen):
    kind: Literal["hub"]
    id: str
    config: str | None
    revision: str


class LocalSource(Frozen):
    kind: Literal["local"]
    sha256: dict[str, str]  # by split


class InstalledSource(Frozen):
    kind: Literal["installed"]
    sha256: str


class GeneratedSource(Frozen):
    kind: Literal["generated"]
    rows: Positive


class FileSource(Frozen):
    kind: Literal["file"]
    digest: str  # of the rows as read; the rest follows from them
    classes: Positive
    rows: Positive
    mean_tokens: Positive


Source = HubSource | LocalSource | InstalledSource | GeneratedSource | FileSource


class Roles(Frozen):
    """The most rows that each role takes from another split; see `data.roles`."""

    seed: Seed
    nonmember: Positive
    validation: Positive
    population: Count
    tokenizer: Count


class DataSpec(Spec):
    stage, version, runner = "prepare", 1, "genvsdisc.data.prepare:run"

    dataset: str
    classes: Positive
    source: Source = Field(discriminator="kind")
    roles: Roles


class TokensSpec(Spec):
    stage, version, runner = "tokenize", 1, "genvsdisc.data.tokens:run"

    tokenizer: Tokenizer
    max_length: Positive


class FetchSpec(Spec):
    """Pretrained weights."""

    stage, version, runner = "fetch", 1, "genvsdisc.data.hub:fetch_weights"

    hub_id: str


class Architecture(Frozen):
    layers: Positive
    width: Positive
    heads: Positive
    causal: bool = False  # `disc` on GPT-2 in place of BERT

    @property
    def body(self) -> int:
        """The weights of its layers' matrices."""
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


class Recipe(Frozen):
    learning_rate: PositiveReal
    batch_size: Positive
    warmup_steps: Count
    decay: Literal["none", "linear"]
    weight_decay: Real
    clip_norm: PositiveReal
    dropout: Share
    init_std: PositiveReal
    ema: Share
    keep: Literal["val_loss", "val_f1", "last"]
    epochs: Positive | None = None
    steps: Positive | None = None
    patience: Positive | None = None
    label_weight: PositiveReal = 1.0
    mask_rate: Share | None = None
    noise: Noise | None = None
    prior: Literal["learned", "uniform"] = "learned"

    @model_validator(mode="after")
    def _has_budget(self) -> Self:
        if self.epochs is None and self.steps is None:
            raise ValueError("give a budget: epochs, steps, or both for whichever ends first")
        if self.keep == "last" and self.patience is not None:
            raise ValueError("patience needs keep: val_loss or val_f1; or set patience to null")
        return self

    def plateau_interval(self, members: int, validation_passes: int) -> int:
        """Epochs between validations until a model beats the majority class. Patience is not
        counting then, and on 128 rows one validation of `ar` costs as much as ten epochs."""
        return max(1, validation_passes // (3 * members)) if self.patience else 1

    def total_steps(self, rows: int) -> int:
        by_epochs = self.epochs and self.epochs * math.ceil(rows / self.batch_size)
        return min(budget for budget in (by_epochs, self.steps) if budget)


class TrainSpec(Spec):
    """Upstream `weights` are its starting point. Upstream `tuning` replaces the recipe's
    learning rate and batch size."""

    stage, version, runner = "train", 1, "genvsdisc.training.train:run"

    paradigm: str
    paradigm_version: int
    architecture: Architecture
    recipe: Recipe
    n_train: TrainingSize
    seed: Seed
    precision: Literal["fp32", "bf16"]
    reference: int | None = None  # its number, among the reference models of the model without it
    snapshots: tuple[int, ...] = ()  # epochs whose weights are kept and scored too


class TuneSpec(Spec):
    """Picks the best of its upstream trials."""

    stage, version, runner = "tune", 1, "genvsdisc.training.tune:run"


class ExtractSpec(Spec):
    stage, version, runner = "extract", 1, "genvsdisc.training.extract:run"

    noise_draws: Positive | None  # for diffusion alone


class BlindSpec(Spec):
    """The control that sees the text and no model. Its scores are kept beside the logits,
    so that nothing after extraction needs the text."""

    stage, version, runner = "extract", 1, "genvsdisc.privacy.stages:run_blind"

    n_train: TrainingSize
    seed: Seed


class AttackSettings(Frozen):
    likelihood: Literal["mean", "sum"]
    folds: Annotated[int, Number, Field(ge=2)]
    trees: Positive
    depth: Positive
    learning_rate: PositiveReal
    max_rows: Annotated[int, Number, Field(ge=100)]


class Mitigation(Frozen):
    clip: float | None = None
    temperature: float = 1.0
    queries: int | None = None  # forward passes that the attacker may use


Suite = Literal["paper", "channels", "calibrated"]
REFERENCE = "reference"


class AttackSpec(Spec):
    stage, version, runner = "attack", 1, "genvsdisc.privacy.stages:run_attack"

    settings: AttackSettings
    mitigation: Mitigation = Mitigation()
    suite: Suite = "paper"
    references: int = 0  # their logits are upstream, under REFERENCE and a number
    epoch: int | None = None  # of the snapshot to attack


class Cell(Frozen):
    """One model's place in the grid, and how a study varies its training or its attack."""

    dataset: str
    paradigm: str
    size: str
    n_train: TrainingSize
    seed: Seed
    fixed_epochs: int | None = None  # with no early stopping
    correlation: float | None = None  # of style with label, in a styled copy of the data set
    reference: int | None = None
    snapshots: tuple[int, ...] = ()
    mitigation: Mitigation = Mitigation()
    suite: Suite = "paper"
    epoch: int | None = None

    def as_trained(self) -> "Cell":
        """Without what concerns its attack alone."""
        return self.model_copy(update=_UNVARIED_ATTACK)


_UNVARIED_ATTACK = {n: Cell.model_fields[n].default for n in ("mitigation", "suite", "epoch")}


class AggregateSpec(Spec):
    stage, version, runner = "aggregate", 1, "genvsdisc.artefacts.aggregate:run"

    cells: tuple[Cell, ...]  # cell i has the upstream folder named str(i)


class DrawSpec(Spec):
    stage, version, runner = "draw", 2, "genvsdisc.artefacts.draw:run"

    artefact: str
    artefact_version: int
    notes: tuple[str, ...]  # printed on its face: scale, subset, stand-ins
    parameters: dict[str, Any]  # for its drawer
