"""The ids of pretrained models in keys. A local folder is identified by its contents."""

from functools import cache
from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.store.files import sha256
from genvsdisc.store.keys import digest

FILES = ("config.json", "model.safetensors", "tokenizer.json")


def folder_id(folder: Path) -> str:
    for name in FILES:
        if not (folder / name).is_file():
            raise UserError(
                f"{folder} has no {name}. Save the model and its tokenizer there with "
                "save_pretrained. Pickled weights are never read."
            )
    return f"folder-{digest([sha256(folder / name) for name in FILES])}"


@cache
def model_id(name: str) -> str:
    """Returns a digest of the contents if `name` is a folder, and otherwise the hub id as given."""
    return folder_id(Path(name)) if Path(name).is_dir() else name
