"""DistilBERT is BERT under other names, with no segments and no pooler. So its weights suit our
tuned BERT, which does not pad."""

from typing import Any

import torch
from torch import Tensor

BODY = {
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}
SEGMENTS = "embeddings.token_type_embeddings.weight"


def body_as_bert(source: Any, ours: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights for the BERT that has `ours` now. That keeps its own pooler, as a new head."""
    weights = {name: value for name, value in ours.items() if name.startswith("pooler.")}
    for stored, value in source.base_model.state_dict().items():
        name = stored
        for old, new in BODY.items():
            name = name.replace(old, new)
        weights[name] = value
    return weights | {SEGMENTS: torch.zeros_like(ours[SEGMENTS])}


def head_as_bert(source: Any) -> dict[str, Tensor]:
    """As BERT's `cls.predictions` has them."""
    transform = source.vocab_transform.state_dict(prefix="transform.dense.")
    norm = source.vocab_layer_norm.state_dict(prefix="transform.LayerNorm.")
    return {**transform, **norm, "bias": source.vocab_projector.bias}
