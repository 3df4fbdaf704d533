"""Describes a model of the store as a saved one describes itself, from manifests alone."""

import json
from pathlib import Path
from typing import Any

from genvsdisc.data import origin
from genvsdisc.data.catalogue import OWN
from genvsdisc.errors import UserError
from genvsdisc.store.folders import CALIBRATION, Store, manifest_of, read_manifest
from genvsdisc.store.specs.references import ReferenceSpec


def is_stored(folder: Path) -> bool:
    return folder.is_dir() and read_manifest(folder) is not None


def opened(folder: Path) -> tuple[str, dict[str, Any], str | None]:
    """The folder of its weights, its description, and its tokenizer's file. A folder of an audit's
    logits stands for their model, calibrated."""
    folder = Store(folder.absolute().parent).open(folder.absolute().name)
    manifest, store = manifest_of(folder), Store(folder.parent.parent)
    upstream = manifest.get("upstream", {})
    if (folder / "words.json").exists():  # a linear model from before they described themselves
        labels = origin.labels_of(store.open(upstream["data"]))
        about = {"kind": "linear", "labels": labels, "has_rare_terms": True}
        return str(folder), about, None
    if (folder / CALIBRATION).exists():
        source, about, tokenizer = opened(store.root / upstream["model"])
        about |= json.loads((folder / CALIBRATION).read_bytes())
        return source, about | {"likelihood": manifest["spec"]["calibrated"]}, tokenizer
    if manifest.get("stage") != "train":
        raise UserError(f"{folder} is no model. `genvsdisc gc` lists those of the store.")
    if manifest.get("kind") == ReferenceSpec.__name__:
        raise UserError(f"{folder} is a reference model. It serves only its audit's attacks.")
    if not Store(folder.parent).has_weights(folder.name):
        raise UserError(
            f"The weights in {folder} were dropped by keep_weights=false. Delete it and its logits "
            "with `genvsdisc gc`, and train it again without that setting."
        )
    is_own = folder.name.startswith(f"{OWN}-")
    about = {"kind": "paradigm", "spec": manifest["spec"], "tidies": is_own}
    if (folder / origin.TOKENIZER).exists():
        known = {key: manifest["details"][key] for key in ("labels", "vocabulary")}
        return str(folder), about | known, str(folder / origin.TOKENIZER)
    # An earlier release left these in the folder of the tokens.
    tokens = store.open(upstream["tokens"])
    spec = manifest_of(tokens)["spec"]
    fitted = isinstance(spec["tokenizer"], int) and not spec.get("public")
    about["has_rare_terms"] = is_own and fitted and not spec.get("no_rare_terms")
    return str(folder), about | origin.of_tokens(tokens), str(tokens / "tokenizer.json")
