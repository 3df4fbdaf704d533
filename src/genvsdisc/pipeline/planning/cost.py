"""The time, memory and disk that a node will take, from its spec alone. Training is assumed to use
its whole budget, so early stopping only makes a run cheaper than its estimate."""

import math
from dataclasses import dataclass
from functools import lru_cache

from genvsdisc.config.settings import Settings
from genvsdisc.data.catalogue import CATALOGUE
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.keys import Node, walk
from genvsdisc.store.specs.base import Spec
from genvsdisc.store.specs.data import (
    STYLES,
    DataSpec,
    FileSource,
    GeneratedSource,
    InstalledSource,
    TokensSpec,
)
from genvsdisc.store.specs.references import ReferenceSpec
from genvsdisc.store.specs.results import AttackSpec
from genvsdisc.store.specs.training import (
    EmbedSpec,
    ExtractSpec,
    LatencySpec,
    PublicSpec,
    TrainSpec,
)

GENERATED_TOKENS = 12
FITTED_EXPANSION = 1.2  # a compact vocabulary needs more tokens than BERT's
ENCODER_WEIGHTS, ENCODER_WIDTH = 11e6, 384  # of the layers of MiniLM, an audit's frozen encoder
VOCABULARY_SIZES = {"bert": 30_522, "gpt2": 50_257}


@dataclass(frozen=True)
class Rate:
    """How fast one job runs."""

    flops: float  # floating-point operations a second, not counting padding
    layer_seconds: float  # the fixed cost of a training step, per layer and one more
    scoring_share: float = 1.0  # of `flops`, for logits, which are computed in FP32


CPU_THREAD = Rate(35e9, 3e-3)  # measured on an AMD EPYC core
GPU = Rate(90e12, 3.8e-3, 35 / 90)  # fitted to benchmarks/gpu.py on an H100, in TF32


def _groups(data: Spec) -> int:
    if not isinstance(data, DataSpec):
        return len(STYLES)
    if isinstance(data.source, FileSource):
        return data.groups.count if data.groups else 1
    return len(CATALOGUE[data.dataset].identities) + 1


@dataclass(frozen=True)
class Workload:
    """The sizes of one model and its data."""

    spec: TrainSpec
    classes: int
    vocabulary_size: int
    tokens: float  # per row
    members: int
    held_out: int
    validation: int
    groups: int = 1  # that its prompts name

    @classmethod
    @lru_cache(maxsize=2**16)
    def of(cls, model: Node) -> "Workload":
        """Of a model's node, or of its public model's."""
        spec = model.spec.model if isinstance(model.spec, PublicSpec) else model.spec
        text, data = model.upstream["tokens"].spec, data_of(model).spec
        assert isinstance(spec, TrainSpec)
        assert isinstance(text, TokensSpec)
        assert isinstance(data, DataSpec)
        source, roles = data.source, data.roles
        if isinstance(source, FileSource):
            pool, length = source.rows, float(source.mean_tokens)
        elif isinstance(source, GeneratedSource):
            pool, length = source.rows, GENERATED_TOKENS
        else:
            pool, length = (entry := CATALOGUE[data.dataset]).train_rows, entry.mean_tokens
        held_out, validation = (min(pool // 8, n) for n in (roles.nonmember, roles.validation))
        if isinstance(source, FileSource) and source.test_rows:
            pool, held_out = pool - validation - min(pool // 8, roles.tokenizer), source.test_rows
        elif isinstance(source, GeneratedSource | InstalledSource | FileSource):
            pool -= held_out + validation + min(pool // 4, roles.population + roles.tokenizer)
        else:
            held_out = entry.test_rows
        held_out = min(held_out, roles.max_nonmembers or held_out)
        if isinstance(text.tokenizer, int):
            vocabulary, length = text.tokenizer, length * FITTED_EXPANSION
        else:
            vocabulary = VOCABULARY_SIZES[
                PARADIGMS[spec.paradigm].family_at(causal=spec.architecture.causal)
            ]
        members = pool if spec.n_train == "full" else spec.n_train
        length = min(length, text.max_length)
        groups = _groups(model.upstream["tokens"].upstream["data"].spec)
        return cls(
            spec,
            data.classes,
            vocabulary,
            length,
            members,
            held_out + min(held_out // 2, roles.population) + roles.per_group * groups,
            validation,
            groups if spec.recipe.group_prompt else 1,
        )

    @property
    def passes(self) -> int:
        """To score one row."""
        return self.classes * self.groups if PARADIGMS[self.spec.paradigm].pass_per_class else 1

    @property
    def body(self) -> int:
        return self.spec.architecture.body

    @property
    def parameters(self) -> int:
        return self.body + self.vocabulary_size * self.spec.architecture.width

    def forward_flops(self, head_share: float) -> float:
        """For one row: 2 operations for each weight and token, and those of attention."""
        shape = self.spec.architecture
        attention = 2 * shape.layers * shape.width * self.tokens
        return (
            2
            * self.tokens
            * (self.body + attention + head_share * self.vocabulary_size * shape.width)
        )

    @property
    def steps(self) -> int:
        return self.spec.recipe.steps_with(self.spec.snapshots, self.members)

    @property
    def train_flops(self) -> float:
        recipe, info = self.spec.recipe, PARADIGMS[self.spec.paradigm]
        epochs = self.steps / math.ceil(self.members / recipe.batch_size)
        passes = min(self.validation, recipe.validation_rows or self.validation)
        passes *= self.passes
        spaced = epochs / recipe.plateau_interval(self.members, passes) + (recipe.patience or 0)
        usual = epochs / recipe.epochs_between_validations(self.members)
        if recipe.validation_growth:
            usual = min(usual, 1 + math.log(max(1, usual), 1 + recipe.validation_growth))
        checks = 0 if recipe.keep == "last" else min(usual, spaced)
        defended = math.prod(defence.step_cost for defence in recipe.defences().values())
        return (3 * defended * epochs * self.members + checks * passes) * self.forward_flops(
            info.head_share
        )

    def extract_flops(self, draws: int | None, most_members: int | None = None) -> float:
        info = PARADIGMS[self.spec.paradigm]
        passes = self.passes * (draws or 1) * (1 + len(self.spec.snapshots))
        members = min(self.members, most_members or self.members)
        return passes * (members + self.held_out) * self.forward_flops(info.head_share)


def vocabulary_size(settings: Settings, paradigm: str, size: str) -> int:
    """A tokenizer on the hub is assumed to have the vocabulary of BERT or of GPT-2."""
    family, tokenizer = settings.tokenizer_for(paradigm, size)
    return tokenizer if isinstance(tokenizer, int) else VOCABULARY_SIZES[family]


def data_of(model: Node) -> Node:
    """The `prepare` node that a model's rows come from."""
    return _first_of(model.upstream["tokens"])


@lru_cache(maxsize=2**10)
def _first_of(node: Node) -> Node:
    return walk([node])[0]


def model_of(node: Node) -> Node | None:
    """The model that a train, extract or attack node is about."""
    if isinstance(node.spec, AttackSpec):
        node = node.upstream["logits"]
    if isinstance(node.spec, ExtractSpec):
        node = node.upstream["model"]
    return node if isinstance(node.spec, TrainSpec) else None


def _embedded(node: Node) -> tuple[int, int]:
    """The rows of an `EmbedSpec`'s node, and the tokens in each."""
    spec, data = node.spec, node.upstream["data"].spec
    assert isinstance(spec, EmbedSpec)
    assert isinstance(data, DataSpec)
    assert isinstance(data.source, FileSource)
    rows = data.source.rows if spec.n_train == "full" else spec.n_train
    return rows + data.source.test_rows, min(data.source.mean_tokens, spec.max_length)


def seconds(node: Node, rate: Rate) -> float:
    spec, model = node.spec, model_of(node)
    if isinstance(spec, LatencySpec):
        info, shape = PARADIGMS[spec.paradigm], spec.architecture
        weights = shape.body + info.head_share * spec.words * shape.width
        passes = (2 if info.pass_per_class else 1) * (spec.noise_draws or 1)  # it has two classes
        return 1 + 6 * passes * spec.batch.texts * spec.batch.tokens * weights / rate.flops
    if isinstance(spec, ReferenceSpec):
        return 10 + spec.size.flops(spec.tuning.epochs) / rate.flops
    if isinstance(spec, EmbedSpec):
        rows, length = _embedded(node)
        return 5 + 2 * ENCODER_WEIGHTS * rows * length / (rate.flops * rate.scoring_share)
    if isinstance(spec, PublicSpec):
        load = Workload.of(node)
        passes = load.classes if PARADIGMS[spec.model.paradigm].pass_per_class else 1
        flops = load.extract_flops(None, spec.most_members) / passes  # only the true label
        return 5 + flops / (rate.flops * rate.scoring_share)
    if model is None:
        return spec.rough_seconds()
    load = Workload.of(model)
    if isinstance(node.spec, ExtractSpec):
        return 0.3 + load.extract_flops(node.spec.noise_draws, node.spec.most_members) / (
            rate.flops * rate.scoring_share
        )
    if isinstance(node.spec, AttackSpec):
        attack = node.spec.settings
        rows = min(attack.max_rows, load.members + load.held_out)
        if node.spec.suite in ("channels", "public"):
            return 0.3
        fits = 6 if node.spec.suite == "strongest" else 4
        fits *= attack.folds * len(PARADIGMS[load.spec.paradigm].scorings)
        return fits * attack.trees * (7e-4 + 3e-8 * rows * load.classes)
    fixed = load.steps * (load.spec.architecture.layers + 1) * rate.layer_seconds
    return fixed + load.train_flops / rate.flops


def disk_bytes(node: Node, *, keep_weights: bool) -> float:
    if isinstance(node.spec, ReferenceSpec):
        return 1e5 + keep_weights * 4 * node.spec.size.parameters
    if isinstance(node.spec, EmbedSpec):
        return 4 * ENCODER_WIDTH * _embedded(node)[0]
    model = model_of(node)
    if model is None:
        return {"prepare": 2e7, "tokenize": 1e7, "fetch": 5e8}.get(node.spec.stage, 1e5)
    load = Workload.of(model)
    copies = 1 + len(load.spec.snapshots)
    if node is model:
        weights = 4 * load.parameters * copies if keep_weights else 0
        return 1e4 + 8 * load.members + 12 * load.vocabulary_size + weights  # 12: its tokenizer
    if isinstance(node.spec, ExtractSpec):
        scorings = len(PARADIGMS[load.spec.paradigm].scorings)
        return 1e4 + scorings * (load.members + load.held_out) * 10 * (load.classes + 1)
    return 1e4


def memory_mb(node: Node, *, gpu: bool, batch_tokens: int) -> int:
    """The host's memory. Training holds the weights, their gradient, two moments, their average
    and the best so far. With a GPU, these still pass through the host to reach a checkpoint."""
    if isinstance(node.spec, ReferenceSpec):
        return round(8000 + 4 * 5 * node.spec.size.parameters / 1e6)
    model = node if isinstance(node.spec, PublicSpec) else model_of(node)
    if model is None or isinstance(node.spec, AttackSpec):
        return 4000 if isinstance(node.spec, LatencySpec) or node.spec.is_urgent else 2000
    load = Workload.of(model)
    shape, training = load.spec.architecture, isinstance(node.spec, TrainSpec)
    weights = 4 * load.parameters * ((7 if training else 3) + len(load.spec.snapshots))
    activations = 100 * batch_tokens * shape.width * (shape.layers if training else 1)
    text = 16 * (load.members + load.held_out) * load.tokens
    return round(2000 + (weights + text + (2e9 if gpu else activations)) / 1e6)
