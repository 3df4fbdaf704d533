"""Loads published weights into a new model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoModel, AutoModelForMaskedLM, BertForPreTraining

from genvsdisc.data.rows import Vocabulary
from genvsdisc.errors import UserError, cause_of
from genvsdisc.models import distilbert
from genvsdisc.models.backbones.bert import Encoder, MaskedEncoder
from genvsdisc.models.backbones.general import General
from genvsdisc.models.backbones.gpt2 import Decoder
from genvsdisc.models.kernels.packing import Example, pack
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.models.published import AUTO, Published, config_of, from_pretrained
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.training import Architecture

NAME_NOISE = 0.1  # the share of its random start that a label keeps, so that no two are equal
PROBE_TOKENS = 48
TOLERANCE = 1e-4  # of the spread of the stock model's outputs. Rounding gives under a tenth of it


class Misfit(UserError):
    """The published weights do not fit this backbone."""


def shapes_of(paradigm: str, stated: Architecture, folder: Path) -> list[Architecture]:
    """Those that the config.json in the folder allows, whatever the size has `stated`. A BERT, a
    DistilBERT or a GPT-2 may suit our tuned backbone, which then comes first. The general path
    suits any model."""
    if not (folder / "config.json").exists():
        return [stated]
    values = json.loads((folder / "config.json").read_bytes())
    config, general = config_of(values), Published(**stated.model_dump(), stated=values)
    causal = config.model_type == "gpt2" and PARADIGMS[paradigm].also_causal
    family = "bert" if config.model_type == "distilbert" else config.model_type
    if family != PARADIGMS[paradigm].family_at(causal=causal):
        return [general]
    sizes = config.num_hidden_layers, config.hidden_size, config.num_attention_heads
    return [Architecture(layers=sizes[0], width=sizes[1], heads=sizes[2], causal=causal), general]


def from_folder(loader: Any, folder: Path) -> tuple[Any, set[str]]:
    """A model of `transformers`, and the weights that it lacked."""
    config = config_of(json.loads((folder / "config.json").read_bytes()))
    try:
        return from_pretrained(loader, folder, config)[:2]
    except (SafetensorError, OSError, RuntimeError, ValueError) as error:
        raise UserError(
            f"The model in {folder} cannot be read: {cause_of(error)}. Save it again with "
            "save_pretrained; if it was downloaded, delete that folder and its copy in the hub "
            "cache."
        ) from None


def require_body(model: Any, absent: set[str], folder: Path) -> None:
    """transformers fills missing weights at random. That is fine only for heads, which we train."""
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lacking := sorted(n for n in absent if n.startswith(prefix) and "pooler" not in n):
        raise UserError(
            f"The checkpoint in {folder} lacks {len(lacking)} of the model's weights, such as "
            f"{lacking[0]}. Save it again with save_pretrained, or use another model."
        )


def _special(tokenizer: Tokenizer, config: Any) -> list[int]:
    """The pretrained tokens whose embeddings our start, separator and mask begin with."""

    def first(names: Sequence[str], *others: Any) -> int:
        candidates = (*map(tokenizer.token_to_id, names), *others)
        size = tokenizer.get_vocab_size()
        return next((i for i in candidates if isinstance(i, int) and 0 <= i < size), 0)

    frame = tokenizer.encode("").ids  # what the tokenizer itself puts around a text
    begin, end = (getattr(config, f"{name}_token_id", None) for name in ("bos", "eos"))
    if config.model_type == "gpt2":
        return [first(["<|endoftext|>"], end)] * 3
    start = first(["[CLS]"], *frame[:1], begin, end)
    separator = first(["[SEP]"], *frame[1:][-1:], end, start)
    return [start, separator, first(["[MASK]", "<mask>"], separator)]


@torch.no_grad()
def load_pretrained(
    model: Paradigm, folder: Path, tokenizer: Tokenizer, class_names: Sequence[str] = ()
) -> None:
    """With `class_names`, each label token starts from its name's tokens."""
    (backbone,) = (p for p in model.children() if isinstance(p, Encoder | Decoder | General))
    if isinstance(backbone, General):
        whole = backbone.use != "classifier"  # a classifier's head is always new
        source, absent = from_folder(AUTO[backbone.use] if whole else AutoModel, folder)
        pairs = [(backbone.stock if whole else backbone.stock.base_model, source.state_dict())]
    elif isinstance(backbone, Decoder):
        source, absent = from_folder(AutoModel, folder)
        pairs = [(backbone.gpt2, source.state_dict())]
    elif json.loads((folder / "config.json").read_bytes())["model_type"] == "distilbert":
        source, absent = from_folder(AutoModelForMaskedLM, folder)
        pairs = [(backbone.bert, distilbert.body_as_bert(source, backbone.bert.state_dict()))]
        head = distilbert.head_as_bert(source)
    else:
        source, absent = from_folder(BertForPreTraining, folder)
        pairs = [(backbone.bert, source.base_model.state_dict())]
        head = source.cls.predictions.state_dict()
    require_body(source, absent, folder)
    special, ids = _special(tokenizer, source.config), model.vocabulary
    # As a word within a sentence, where most tokenizers see a space before it.
    spelt = (f" {name.replace('_', ' ')}" for name in class_names)
    names = [tokenizer.encode(name, add_special_tokens=False).ids for name in spelt]
    if isinstance(backbone, MaskedEncoder):
        transform = {name.removeprefix("transform."): value for name, value in head.items()}
        pairs.append((backbone.transform, transform))
        _extend(backbone.bias, head["bias"], special, names, ids)
    for ours, theirs in pairs:
        for name, parameter in ours.named_parameters():
            if name not in theirs:
                raise Misfit(f"The pretrained model has no {name}. Use another model.")
            if len(parameter) == ids.size and len(theirs[name]) == source.config.vocab_size:
                _extend(parameter, theirs[name], special, names, ids)
            elif parameter.shape == theirs[name].shape:
                parameter.copy_(theirs[name])
            else:
                raise Misfit(
                    f"The pretrained {name} has shape {list(theirs[name].shape)}, where "
                    f"{list(parameter.shape)} is needed. Lower max_length, or use another model."
                )


@torch.no_grad()
def answers_as_stock(model: Paradigm, folder: Path) -> bool:
    """Whether a tuned backbone, with the folder's weights, computes what `transformers` does. Both
    are run on one text. The outputs are logits, or the states that a classifier's head reads."""
    (backbone,) = (part for part in model.children() if isinstance(part, Encoder | Decoder))
    has_head = not hasattr(model, "classifier")
    use = "causal" if isinstance(backbone, Decoder) else "masked"
    training = backbone.training
    with torch.random.fork_rng([]):  # training draws the same numbers as if there were no check
        stock = from_folder(AUTO[use] if has_head else AutoModel, folder)[0]
    words = min(model.vocabulary.tokenizer_size, stock.config.vocab_size)
    length = min(PROBE_TOKENS, model.vocabulary.max_length)
    tokens = np.random.default_rng(0).integers(words, size=length)
    batch = pack([Example(tokens, np.arange(length), tokens, np.ones(length))], model.device)
    inputs = {"input_ids": batch.tokens[None]}
    backbone.eval()
    if isinstance(backbone, Decoder):
        ours = backbone(batch) @ backbone.embeddings[:words].T if has_head else backbone(batch)
    elif isinstance(backbone, MaskedEncoder):
        ours = backbone.label_logits(batch, range(words))
        if stock.config.model_type == "bert":
            inputs["token_type_ids"] = (batch.positions[None] == length - 1).long()
    else:
        ours = backbone.encode(batch, torch.zeros_like(batch.tokens))
    backbone.train(training)
    theirs = stock(**inputs)[0][0, :, : ours.shape[1]]
    return bool((ours - theirs).abs().max() <= TOLERANCE * theirs.std())


def _extend(
    ours: Tensor, theirs: Tensor, special: list[int], names: list[list[int]], ids: Vocabulary
) -> None:
    """Copies a pretrained table with one row per token into ours, which has added tokens.

    A label token starts as the mean row of its name's tokens. One with no name starts as the mean
    of all rows, plus its own random initial value.
    """
    shared = min(ids.tokenizer_size, len(theirs))
    ours[:shared] = theirs[:shared]
    ours[[ids.start, ids.separator, ids.mask]] = theirs[special]
    for label, name in zip(ids.labels, names or [[]] * ids.classes, strict=True):
        if name:
            ours[label] = NAME_NOISE * ours[label] + theirs[name].mean(0)
        else:
            ours[label] += theirs.mean(0)
