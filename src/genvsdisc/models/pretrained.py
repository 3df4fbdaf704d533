"""Loads published BERT or GPT-2 weights into a new model."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor
from transformers import BertForPreTraining, GPT2Model

from genvsdisc.data.rows import Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.models.backbones.bert import Encoder, MaskedEncoder
from genvsdisc.models.backbones.gpt2 import Decoder
from genvsdisc.models.paradigms.base import Paradigm

# The pretrained tokens whose embeddings initialise our start, separator and mask tokens.
SPECIAL = {"bert": ("[CLS]", "[SEP]", "[MASK]"), "gpt2": ("<|endoftext|>",) * 3}
HEADS = ("cls.", "bert.pooler.")
SHAPE = ("model_type", "num_hidden_layers", "hidden_size", "num_attention_heads")


@torch.no_grad()
def load_pretrained(model: Paradigm, folder: Path, tokenizer: Tokenizer) -> None:
    (backbone,) = (part for part in model.children() if isinstance(part, Encoder | Decoder))
    ours = backbone.bert if isinstance(backbone, Encoder) else backbone.gpt2
    family = ours.config.model_type
    stated = json.loads((folder / "config.json").read_text())
    found = [stated.get(ours.config.attribute_map.get(name, name)) for name in SHAPE]
    expected = [getattr(ours.config, name) for name in SHAPE]
    if found != expected:
        raise UserError(
            f"The pretrained model has type, layers, width and heads {found}, but its size under "
            f"`models` says {expected}. Make them agree."
        )
    try:
        loader: Any = BertForPreTraining if family == "bert" else GPT2Model
        source, loaded = loader.from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except SafetensorError as error:
        raise UserError(
            f"{folder}/model.safetensors cannot be read: {error}. Delete that folder and the "
            "model's copy in the hub cache, and run the command again."
        ) from None
    # transformers fills missing weights at random. That is fine only for heads, which we train.
    if absent := sorted(n for n in loaded["missing_keys"] if not n.startswith(HEADS)):
        raise UserError(
            f"{folder}/model.safetensors lacks {len(absent)} of the model's weights, such as "
            f"{absent[0]}. Save it again with save_pretrained, or use another model."
        )
    special = [i for i in map(tokenizer.token_to_id, SPECIAL[family]) if i is not None]
    if len(special) < len(SPECIAL[family]):
        raise UserError(
            f"The pretrained tokenizer lacks one of {SPECIAL[family]}. Use another model."
        )

    theirs = source.base_model.state_dict()
    for name, parameter in ours.named_parameters():
        if parameter is backbone.embeddings:
            _extend(parameter, theirs[name], special, model.vocabulary)
        elif parameter.shape == theirs[name].shape:
            parameter.copy_(theirs[name])
        else:
            raise UserError(
                f"The pretrained {name} has shape {list(theirs[name].shape)}, where "
                f"{list(parameter.shape)} is needed. Lower max_length, or use another model."
            )
    if isinstance(backbone, MaskedEncoder):
        head = source.get_submodule("cls.predictions")
        backbone.transform.load_state_dict(head.get_submodule("transform").state_dict())
        _extend(backbone.bias, head.get_parameter("bias"), special, model.vocabulary)


def _extend(ours: Tensor, theirs: Tensor, special: list[int], ids: Vocabulary) -> None:
    """Copies a pretrained table with one row per token into ours, which has added tokens.

    Each label token starts as the mean pretrained row plus its own random initial value.
    """
    ours[: ids.tokenizer_size] = theirs[: ids.tokenizer_size]
    ours[[ids.start, ids.separator, ids.mask]] = theirs[special]
    ours[list(ids.labels)] += theirs.mean(0)
