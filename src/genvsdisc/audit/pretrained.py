"""From a user's pretrained models to the size and the paradigms that they allow."""

import json
from pathlib import Path

from genvsdisc.config.layers import Layer
from genvsdisc.data import hub
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS

SHAPES = {
    "bert": ("num_hidden_layers", "hidden_size", "num_attention_heads"),
    "gpt2": ("n_layer", "n_embd", "n_head"),
}


def settings_for(names: list[str]) -> Layer:
    """The configuration that fine-tunes these models. Each name is a hub id or a folder."""
    ids, shapes = {}, set()
    for name in names:
        path = (
            Path(name, "config.json") if Path(name).is_dir() else hub.download(name, "config.json")
        )
        try:
            stated = json.loads(path.read_bytes())
            shapes.add(tuple(stated[key] for key in SHAPES[stated["model_type"]]))
        except (ValueError, KeyError, TypeError):
            raise UserError(
                f"{name} is neither a BERT nor a GPT-2 model, by its config.json. Name one that "
                "is, such as google-bert/bert-base-uncased or distilbert/distilgpt2."
            ) from None
        ids[stated["model_type"]] = name
    if len(shapes) > 1 or len(ids) < len(names):
        raise UserError("Two pretrained models must be a BERT and a GPT-2 of one shape. Give one.")
    size = dict(zip(("layers", "width", "heads"), shapes.pop(), strict=True))
    size |= {"causal": "bert" not in ids, "pretrained": dict.fromkeys(SHAPES, name) | ids}
    paradigms = [
        info.name
        for info in PARADIGMS.values()
        if info.pretrainable and info.family_at(causal="bert" not in ids) in ids
    ]
    return {"paradigms": paradigms, "models": {"pretrained": size}}
