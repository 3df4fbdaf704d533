"""The ids of pretrained models in keys. A local folder is identified by its contents."""

import json
import re
from functools import cache
from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.store.files import sha256
from genvsdisc.store.keys import digest

WEIGHTS, SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"


def shards_of(index: Path) -> list[str]:
    """The files of a model whose weights are in several."""
    try:
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        if all(re.fullmatch(r"\w[\w.-]*\.safetensors", name) for name in names):
            return names
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise UserError(f"{index} does not list safetensors files. Save the model again.")


def folder_id(folder: Path) -> str:
    sharded = (folder / SHARD_INDEX).exists() and not (folder / WEIGHTS).exists()
    weights = shards_of(folder / SHARD_INDEX) if sharded else [WEIGHTS]
    names = ["config.json", *weights, "tokenizer.json"]
    for name in names:
        if not (folder / name).is_file():
            raise UserError(
                f"{folder} has no {name}. Save the model and its tokenizer there with "
                "save_pretrained. Pickled weights are never read."
            )
    return f"folder-{digest([sha256(folder / name) for name in names])}"


@cache
def model_id(name: str) -> str:
    """Returns a digest of the contents if `name` is a folder, and otherwise the hub id as given."""
    return folder_id(Path(name)) if Path(name).is_dir() else name
