"""The public model that an audited one was tuned from, and how far tuning has moved it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub.repocard import metadata_load

from genvsdisc.classifiers import checkpoint
from genvsdisc.classifiers.tuned import Tuned
from genvsdisc.errors import UserError, cause_of
from genvsdisc.models.published import quietly

LEAST_COSINE = 0.1  # between a matrix and its tuned self. Unrelated ones have 0, and most have 0.99
NAME_IT = "Name the public model that it was tuned from, by its hub id or folder, with --base."


@dataclass(frozen=True)
class Base:
    name: str
    model: Any  # with the audited model's head and vocabulary
    frozen: list[str]  # the weights that tuning left as they were
    moved: float | None  # how far it moved a typical weight of the others


def named_by(model: Tuned) -> str | None:
    """By its adapter, its config.json or its card."""
    card = checkpoint.file_of(model.name, "README.md")
    try:
        carded = (metadata_load(card) or {}).get("base_model") if card else None
    except Exception:  # a card is written by hand, and YAML's errors are not ValueErrors
        carded = None
    carded = carded[0] if isinstance(carded, list) and len(carded) == 1 else carded
    stated = checkpoint.json_of(model.name, "config.json").get("_name_or_path")
    itself = Path(model.name).resolve()
    names = (x for x in (model.adapted, carded, stated) if x and isinstance(x, str))
    others = (name for name in names if Path(name).resolve() != itself)
    return next((name for name in others if not checkpoint.is_absent_folder(name)), None)


def rebuilt(name: str, config: Any, use: Any) -> tuple[Any, set[str]]:
    """The base as tuning began with it, and the names of its new weights."""
    with quietly():
        model, new = checkpoint.untuned(name, config, use)
        words = config.get_text_config().vocab_size
        if words != model.config.get_text_config().vocab_size:
            model.resize_token_embeddings(words, mean_resizing=False)
    return model, new


def _rms(values: torch.Tensor) -> float:
    return float(values.square().mean().sqrt())


def _cosine(one: torch.Tensor, other: torch.Tensor) -> float:
    return float(torch.cosine_similarity(one.flatten(), other.flatten(), 0))


def _is_unchanged(before: torch.Tensor, after: torch.Tensor) -> bool:
    """Though it may have been saved in half precision."""
    types = (torch.float32, torch.bfloat16, torch.float16)
    return any(torch.equal(before.to(each).float(), after) for each in types)


@torch.no_grad()
def load(model: Tuned, name: str) -> Base:
    """Refuses a base whose weights are not those that the model began with."""
    if checkpoint.is_absent_folder(name):
        raise UserError(f"There is no folder {name}. {NAME_IT}")
    own, folder = Path(model.name).resolve(), Path(name).resolve()
    if folder.match("checkpoint-[0-9]*") and folder.parent in (own, own.parent):
        raise UserError(f"{name} is a checkpoint of this run, and has seen its rows. {NAME_IT}")
    wrong = UserError(f"{model.name} was not tuned from {name}, as their weights show. {NAME_IT}")
    if checkpoint.config_in(name).model_type != model.model.config.model_type:
        raise wrong
    try:
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            base, new = rebuilt(name, model.model.config, model.use)
    except UserError:
        raise
    except Exception as error:  # the libraries that read its files share no base class
        raise UserError(f"Cannot load the base {name}: {cause_of(error)}. {NAME_IT}") from None
    base = base.to(model.model.device).eval()
    inner = model.model.get_base_model() if model.adapted else model.model
    tuned = {
        key.replace(".base_layer", "").replace(".original_module", ""): weights
        for key, weights in inner.named_parameters()
    }
    pairs = {key: (own, tuned[key]) for key, own in base.named_parameters() if key in tuned}
    matrices = {key: pair for key, pair in pairs.items() if pair[0].ndim > 1}
    in_body = [key for key in matrices if key.startswith(base.base_model_prefix)] or [*matrices]
    cosines = [0 if key in new else _cosine(*pairs[key]) for key in in_body]
    if np.quantile(cosines, 0.25) < LEAST_COSINE:
        raise wrong
    frozen = [key for key, pair in pairs.items() if key not in new and _is_unchanged(*pair)]
    if model.adapted:  # LoRA's second factor starts at 0
        frozen, steps = [], [_rms(weights) for key, weights in tuned.items() if ".lora_B." in key]
    elif len(frozen) == len(pairs):
        raise UserError(f"{name} has the very weights of {model.name}. {NAME_IT}")
    else:
        steps = [_rms(b - a) for key, (a, b) in matrices.items() if key not in {*frozen, *new}]
    return Base(name, base, frozen, float(np.median(steps)) if steps else None)
