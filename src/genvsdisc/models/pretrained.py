"""Loads published weights into a new model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoModel, BertConfig, BertForPreTraining, GPT2Config

from genvsdisc.data.rows import Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.models.backbones.bert import Encoder, MaskedEncoder
from genvsdisc.models.backbones.general import AUTO, General, Published, config_of
from genvsdisc.models.backbones.gpt2 import Decoder
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.training import Architecture

# The tuned backbones are these types, with these fields at their defaults.
TUNED: dict[str, tuple[Any, tuple[str, ...]]] = {
    "bert": (
        BertConfig,
        ("hidden_act", "layer_norm_eps", "type_vocab_size", "max_position_embeddings"),
    ),
    "gpt2": (
        GPT2Config,
        (
            "activation_function",
            "layer_norm_epsilon",
            "n_positions",
            "scale_attn_by_inverse_layer_idx",
        ),
    ),
}
NAME_NOISE = 0.1  # the share of its random start that a label keeps, so that no two are equal


def shape_of(paradigm: str, stated: Architecture, folder: Path) -> Architecture:
    """That of the config.json in the folder, if there is one, whatever the size has `stated`."""
    if not (folder / "config.json").exists():
        return stated
    values = json.loads((folder / "config.json").read_bytes())
    config = config_of(values)
    family = config.model_type
    causal = family == "gpt2" and PARADIGMS[paradigm].also_causal
    if family == PARADIGMS[paradigm].family_at(causal=causal):
        usual, fields = TUNED[family]
        inner = getattr(config, "intermediate_size", None) or getattr(config, "n_inner", None)
        if inner in (None, 4 * config.hidden_size) and all(
            getattr(config, name) == getattr(usual(), name) for name in fields
        ):
            sizes = config.num_hidden_layers, config.hidden_size, config.num_attention_heads
            return Architecture(layers=sizes[0], width=sizes[1], heads=sizes[2], causal=causal)
    return Published(**stated.model_dump(), stated=values)


def from_folder(loader: Any, folder: Path) -> tuple[Any, set[str]]:
    """A model of `transformers` in FP32, and the weights that it lacked. Nothing is unpickled."""
    config = config_of(json.loads((folder / "config.json").read_bytes()))
    try:
        model, found = loader.from_pretrained(
            folder,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            config=config,
        )
    except (SafetensorError, OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"The model in {folder} cannot be read: {cause} Save it again with save_pretrained; "
            "if it was downloaded, delete that folder and its copy in the hub cache."
        ) from None
    return model, set(found["missing_keys"])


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
        pairs = [(backbone.stock if whole else backbone.stock.base_model, source)]
    else:
        is_bert = isinstance(backbone, Encoder)
        source, absent = from_folder(BertForPreTraining if is_bert else AutoModel, folder)
        pairs = [(backbone.bert if is_bert else backbone.gpt2, source.base_model)]
    # transformers fills missing weights at random. That is fine only for heads, which we train.
    prefix = "" if source.base_model is source else f"{source.base_model_prefix}."
    if lacking := sorted(n for n in absent if n.startswith(prefix) and "pooler" not in n):
        raise UserError(
            f"The checkpoint in {folder} lacks {len(lacking)} of the model's weights, such as "
            f"{lacking[0]}. Save it again with save_pretrained, or use another model."
        )
    special, ids = _special(tokenizer, source.config), model.vocabulary
    # As a word within a sentence, where most tokenizers see a space before it.
    spelt = (f" {name.replace('_', ' ')}" for name in class_names)
    names = [tokenizer.encode(name, add_special_tokens=False).ids for name in spelt]
    if isinstance(backbone, MaskedEncoder):
        head = source.get_submodule("cls.predictions")
        pairs.append((backbone.transform, head.transform))
        _extend(backbone.bias, head.bias, special, names, ids)
    for ours, published in pairs:
        theirs = published.state_dict()
        for name, parameter in ours.named_parameters():
            if len(parameter) == ids.size and len(theirs[name]) == source.config.vocab_size:
                _extend(parameter, theirs[name], special, names, ids)
            elif parameter.shape == theirs[name].shape:
                parameter.copy_(theirs[name])
            else:
                raise UserError(
                    f"The pretrained {name} has shape {list(theirs[name].shape)}, where "
                    f"{list(parameter.shape)} is needed. Lower max_length, or use another model."
                )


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
