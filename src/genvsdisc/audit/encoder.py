"""The pretrained encoder of an audit: which it is, and the budget for fine-tuning it."""

import math
import pkgutil
from dataclasses import dataclass
from pathlib import Path

from genvsdisc.audit.candidates import CANDIDATES, MINILM, MULTILINGUAL, PRETRAINED
from genvsdisc.audit.plan import Plan, at_most, named
from genvsdisc.config.axes import Axes
from genvsdisc.config.settings import Settings, Size
from genvsdisc.data import hub
from genvsdisc.data.model_ids import model_id
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.files import slug
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.data import FetchSpec, FileSource
from genvsdisc.store.specs.defences import Weighted
from genvsdisc.store.specs.results import Cell
from genvsdisc.store.specs.training import Recipe

IS_ENGLISH = "genvsdisc.data.readers.labelled:is_english"  # by name, since it loads pandas
SHAPE = {"layers": 6, "width": 384, "heads": 12}  # MiniLM's, for the estimates
TOKENS, BATCH = 150_000, 16  # what it is trained on at quick scale
EPOCHS, LEAST_STEPS = 4, 150
PRIVATE_ROWS, PRIVATE_BATCHES = 4096, 16  # the most rows at quick scale, and batches in an epoch
SHARED = {"decay": "linear", "weight_decay": 0.01, "clip_norm": 1, "dropout": 0, "init_std": 0.05}


@dataclass(frozen=True)
class Budget:
    recipe: Recipe
    most_rows: int  # 0 is no limit
    rule: str  # for the page


def files(graph: Graph, plan: Plan) -> dict[str, Node]:
    """The nodes that hold the encoder's weights and its tokenizer."""
    assert plan.encoder
    name = model_id(plan.encoder)
    weights = Node.of(FetchSpec(hub_id=name), slug(name))
    return {"weights": weights, "tokens": graph.tokens(plan.dataset, name)}


def choose(plan: Plan, graph: Graph, axes: Axes) -> None:
    """Sets `plan.encoder`, unless there is to be none, or it cannot be fetched."""
    settings = graph.settings
    plan.encoder = model = settings.audit.encoder
    if model == "auto":
        has_own = settings.subset.paradigms and settings.models[axes.sizes[0]].pretrained
        plan.encoder = model = None if settings.scale == "smoke" or has_own else MINILM
        own = settings.own_datasets[plan.dataset]
        if model and plan.fetch and not pkgutil.resolve_name(IS_ENGLISH)(own):
            plan.encoder = model = MULTILINGUAL
            plan.notes.append("Much of the text is not English, so the encoder is multilingual.")
    if not model or not plan.fetch or Path(model).is_dir():
        return
    if not all(Store(settings.results).has(node.folder) for node in files(graph, plan).values()):
        try:
            hub.weight_files(model), hub.download(model, "tokenizer.json")
        except UserError:
            plan.encoder = None
            plan.warnings.append(
                f"The pretrained encoder {model} could not be fetched, so the audit went on "
                "without it. The most accurate model is often made from it. Check the connection, "
                "and that it has safetensors weights."
            )


def _rows(settings: Settings, source: FileSource) -> int:
    return max(1, source.rows - 2 * min(source.rows // 8, settings.roles.nonmember))


def _usual(settings: Settings, source: FileSource) -> Budget:
    steps, limit = EPOCHS * math.ceil(_rows(settings, source) / BATCH), ""
    if settings.scale != "paper":
        steps = min(steps, TOKENS // (BATCH * min(source.mean_tokens + 2, settings.max_length)))
        limit = f", or {TOKENS:,} tokens if that is less"
    steps = max(steps, LEAST_STEPS if settings.scale != "smoke" else 1)
    own: dict[str, object] = {"learning_rate": 2e-4, "batch_size": BATCH, "steps": steps}
    own["warmup_steps"] = steps // 10
    # Frozen embeddings cost no accuracy, and are most of a multilingual model's weights.
    own |= {"ema": 0, "keep": "val_f1", "validations": 1, "frozen_embeddings": True}
    recipe = Recipe.model_validate(SHARED | own)
    rule = (
        f"for {steps:,} steps of {BATCH} rows. The rule is {EPOCHS} epochs{limit}, and at least "
        f"{LEAST_STEPS} steps, on no more rows than those cover."
    )
    return Budget(recipe, steps * BATCH, rule)


def _private(settings: Settings, source: FileSource) -> Budget:
    """It rests on the number of rows alone, since the texts' lengths are private too."""
    most = 0 if settings.scale == "paper" else PRIVATE_ROWS
    rows = min(_rows(settings, source), most or source.rows)
    batch = min(1024, max(BATCH, rows // PRIVATE_BATCHES))
    own = {"learning_rate": 5e-3, "batch_size": batch, "epochs": EPOCHS, "warmup_steps": 0}
    last = {"ema": 0, "keep": "last", "validations": 1, "lora": True}
    dp = {"epsilon": settings.audit.epsilon, "canaries": 2000}
    limit = f", on at most {most:,} rows" if most else ""
    rule = f"with LoRA, for {EPOCHS} epochs in batches of about {batch} rows{limit}."
    return Budget(Recipe.model_validate(SHARED | own | last | {"dp": dp}), most, rule)


def _settings_for(settings: Settings, model: str, recipe: Recipe) -> Settings:
    """Settings whose `disc` fine-tunes the model."""
    changes = {
        "models": {PRETRAINED: Size.model_validate(SHAPE | {"pretrained": model})},
        "training": settings.training | {"disc": recipe},
        "fine_tuning": None,
        "tune": False,
    }
    if settings.scale == "quick" and settings.precision == "fp32" and not recipe.dp:
        changes["precision"] = "auto"
    return settings.model_copy(update=changes)


def fine_tuned(plan: Plan, name: str, graph: Graph, axes: Axes) -> None:
    if not plan.encoder:
        return
    settings, for_groups = graph.settings, CANDIDATES[name].for_groups
    budget = (_private if settings.audit.epsilon else _usual)(settings, plan.source)
    recipe = budget.recipe.model_copy(update={"weighted": Weighted() if for_groups else None})
    graph = Graph(_settings_for(settings, plan.encoder, recipe))
    first = Cell(dataset=plan.dataset, paradigm="disc", size=PRETRAINED, n_train="full", seed=0)
    n_train = at_most(budget.most_rows, graph, first)
    pooled = not (settings.audit.epsilon or plan.source.test_rows)
    for seed in axes.seeds:
        cell = first.model_copy(update={"n_train": n_train, "seed": seed})
        logits = graph.logits(cell)
        spec = logits.spec.model_copy(update={"pooled": pooled})
        plan.add(
            graph, name, "disc", cell, Node.of(spec, logits.name, **logits.upstream), plan.encoder
        )
    if not for_groups:
        plan.notes.append(f"The encoder is {named(plan.encoder)}. It is fine-tuned {budget.rule}")
