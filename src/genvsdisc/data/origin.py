"""What a stored model must know of its data, so that it opens with no configuration."""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np

from genvsdisc.data.catalogue import CLASS_NAMES, OWN
from genvsdisc.data.rows import Vocabulary
from genvsdisc.store.folders import manifest_of, read_manifest

TOKENIZER = "tokenizer.json.gz"  # in a model's folder. Compressed, as each of thousands has it


def labels_of(data: Path, classes: int = 0) -> list[str]:
    """The classes' names, for a folder of the stage `prepare`. Failing those, their numbers."""
    manifest = read_manifest(data) or {"spec": {}, "details": {}}
    names = CLASS_NAMES.get(data.name.partition("-")[0]) or manifest["details"].get("labels")
    digest = manifest["spec"].get("source", {}).get("digest")
    for details in () if names else data.parent.glob(f"{OWN}-details-*"):  # of an earlier audit
        if (found := read_manifest(details)) and found["spec"]["digests"][0] == digest:
            names = json.loads((details / "details.json").read_bytes())["labels"]
    return list(names or map(str, range(classes or manifest["spec"]["classes"])))


def of_tokens(tokens: Path) -> dict[str, Any]:
    with np.load(tokens / "tokens.npz", allow_pickle=False) as file:
        vocabulary = Vocabulary(*file["vocabulary"].tolist())
    data = tokens.parent.parent / manifest_of(tokens)["upstream"]["data"]
    return {"labels": labels_of(data, vocabulary.classes), "vocabulary": vars(vocabulary)}


def pack_tokenizer(tokens: Path, model: Path) -> None:
    packed = gzip.compress((tokens / "tokenizer.json").read_bytes(), 6, mtime=0)
    (model / TOKENIZER).write_bytes(packed)


def tokenizer_text(path: Path) -> str:
    content = path.read_bytes()
    return (gzip.decompress(content) if path.name == TOKENIZER else content).decode()


def tokenizer_in(folder: Path) -> str:
    """Of a stored model or an export."""
    packed = folder / TOKENIZER
    return tokenizer_text(packed if packed.exists() else folder / "tokenizer.json")
