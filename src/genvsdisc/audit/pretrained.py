"""From a user's pretrained models to the size and the paradigms that they allow."""

import json
import pkgutil
from pathlib import Path
from typing import Any

from genvsdisc.config.layers import Layer
from genvsdisc.data import hub
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS

DESCRIBE = "genvsdisc.models.published:describe"  # by name, since it loads torch


def _described(name: str) -> dict[str, Any]:
    path = Path(name, "config.json") if Path(name).is_dir() else hub.download(name, "config.json")
    try:
        found: dict[str, Any] = pkgutil.resolve_name(DESCRIBE)(json.loads(path.read_bytes()))
    except (ValueError, OSError, TypeError, AttributeError) as error:
        raise UserError(f"Cannot use {name}: {error}") from None
    if not found["uses"]:
        raise UserError(
            f"{name} is no encoder, masked or causal language model, by its config.json. Name one "
            "that is, such as distilbert/distilbert-base-uncased or distilbert/distilgpt2."
        )
    return found


def settings_for(names: list[str]) -> Layer:
    """The configuration that fine-tunes these models. Each name is a hub id or a folder."""
    found = {name: _described(name) for name in names}
    ids = {"gpt2" if "causal" in about["uses"] else "bert": name for name, about in found.items()}
    if len(ids) < len(names):
        raise UserError("Two pretrained models must be an encoder and a causal one. Give one.")
    causal = "bert" not in ids
    size = found[names[0]]["shape"] | {"causal": causal}
    size["pretrained"] = dict.fromkeys(("bert", "gpt2"), names[0]) | ids
    paradigms = []
    for info in PARADIGMS.values():
        family = info.family_at(causal=causal)
        use = {"bert": "masked", "gpt2": "causal"}[family] if info.head_share else "classifier"
        if info.pretrainable and family in ids and use in found[ids[family]]["uses"]:
            paradigms.append(info.name)
    return {"paradigms": paradigms, "models": {"pretrained": size}}
